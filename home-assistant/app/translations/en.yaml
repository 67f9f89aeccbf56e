configuration:
  rooms:
    name: Rooms
    description: One microphone each. The source is an rtsp://, http://, udp:// or wyoming:// address, mqtt or browser.
  sensors:
    name: Phones and wearables
    description: For Sensor Logger, make up a token of 16 or more letters and digits. Without one, it listens on MQTT.
  residents:
    name: Residents
    description: Asked "Are you OK?" after a fall. A phone is a notify action, such as mobile_app_pixel_9.
  carers:
    name: Carers
    description: Alarmed in this order.
  presence:
    name: Presence
    description: Entities that all say away when nobody is home.
  speakers:
    name: Speakers
    description: Media players or Assist satellites that ask "Are you OK?".
  ok_buttons:
    name: OK buttons
    description: Entities whose press answers "I'm OK".
  mqtt_host:
    name: Another broker
    description: Leave it empty to use the Mosquitto broker app.
  more:
    name: More settings
    description: "Any other keys of homehark.yaml, such as {falls: {sound_wait_s: 60}}."
