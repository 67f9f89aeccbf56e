# Starts no broker; the services use `mqtt:` in homehark.yaml. See docs/compose.md.
x-own-broker: &own-broker
  HOMEHARK_MQTT_HOST: ""
  HOMEHARK_MQTT_PORT: ""
  HOMEHARK_MQTT_USERNAME: ""
  HOMEHARK_MQTT_PASSWORD: ""
  HOMEHARK_MQTT_REPLICAS: ""

services:
  mosquitto: !reset null
  capture: {depends_on: !reset [], environment: *own-broker}
  features: {depends_on: !reset [], environment: *own-broker}
  classify: {depends_on: !reset [], environment: *own-broker}
  notify: {depends_on: !reset [], environment: *own-broker}
  dashboard: {depends_on: !reset [], environment: *own-broker}
  tap: {depends_on: !reset [], environment: *own-broker}
