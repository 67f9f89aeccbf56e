blueprint:
  name: "homehark: problem"
  description: >-
    Runs your actions for each notice that a microphone, a wearable or a service has stopped working.
    The actions can use `message` and the list `problems`.
  domain: automation
  homeassistant:
    min_version: 2024.10.0
  input:
    actions:
      name: Actions
      selector:
        action:
      default:
        - action: persistent_notification.create
          data: {title: homehark needs attention, message: "{{ message }}"}
    topic:
      name: Event topic
      description: Change it only if you changed `mqtt.prefix`.
      selector:
        text:
      default: homehark/out/home/event

mode: parallel

triggers:
  - trigger: mqtt
    topic: !input topic
    value_template: "{{ value_json.event_type }}"
    payload: problem

variables:
  problems: "{{ trigger.payload_json.problems }}"
  message: "{{ problems | join('\n') }}"

actions: !input actions
