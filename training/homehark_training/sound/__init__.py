"""Sound offline: data sets, the streaming pipeline, the room protocol, and training of the network."""
