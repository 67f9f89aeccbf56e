blueprint:
  name: "homehark: keep taps"
  description: >-
    A button on one of homehark's notifications does nothing while notify is down. This holds such a tap for up
    to 10 minutes, and passes it on when notify is back.
  domain: automation
  homeassistant:
    min_version: 2024.10.0
  input:
    problem:
      name: The home's problem sensor
      selector:
        entity:
          filter: {integration: mqtt, domain: binary_sensor, device_class: problem}
      default: binary_sensor.homehark_problem

mode: parallel

triggers:
  - trigger: event
    event_type: mobile_app_notification_action

variables:
  problem: !input problem

conditions:
  - alias: The button is one of homehark's
    condition: template
    value_template: '{{ trigger.event.data.action is match("[^:]+:[^:]+:[0-9]{8}-[0-9]{6}-") }}'
  - condition: state
    entity_id: !input problem
    state: unavailable

actions:
  - wait_template: "{{ has_value(problem) }}"
    timeout: {minutes: 10}
    continue_on_timeout: false
  - alias: Let notify reach Home Assistant's API too
    delay: 10
  - event: mobile_app_notification_action
    event_data:
      action: "{{ trigger.event.data.action }}"
