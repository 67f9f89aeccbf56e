name: homehark
version: "0.1.0"
slug: homehark
description: Falls, baby cries and activity from your own microphones and wearables, with no cloud
arch: [amd64, aarch64]
startup: application
homeassistant_api: true
services: ["mqtt:want"]
ingress: true
ingress_port: 8099
ingress_stream: true
panel_icon: mdi:ear-hearing
watchdog: http://[HOST]:[PORT:8098]/healthz
# The database is copied while it is open, so Home Assistant's backups stop the app for a moment.
backup: cold
ports:
  18511/udp: 18511
  8765/tcp: 8765
ports_description:
  18511/udp: ESPHome microphones
  8765/tcp: Sensor Logger over HTTP
options:
  rooms: []
  sensors: []
  residents: []
  carers: []
  presence: []
  speakers: []
  ok_buttons: []
schema:
  rooms:
    - name: str
      source: password
      listen_for: list(fall|cry|fall, cry)?
      tv: str?
  sensors:
    - wearer: str
      placement: list(pocket|waist|chest|wrist|back|upper_arm|forearm|thigh|shank)
      token: password?
      topic: str?
      charging: str?
  residents:
    - name: str
      phone: str?
      lives_alone: bool?
  carers:
    - name: str
      phone: str
      told_of: list(fall|cry|fall, cry)?
  presence: [str]
  speakers: [str]
  ok_buttons: [str]
  mqtt_host: str?
  mqtt_port: port?
  mqtt_username: str?
  mqtt_password: password?
  mqtt_tls: bool?
  more: str?
