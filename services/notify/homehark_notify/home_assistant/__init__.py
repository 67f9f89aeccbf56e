"""Home Assistant: entities through MQTT discovery; pushes, buttons and context through its API."""
