"""What every service shares: messages, topics, the bus, the config and the life cycle."""
