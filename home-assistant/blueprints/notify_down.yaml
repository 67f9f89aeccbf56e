blueprint:
  name: "homehark: not running"
  description: >-
    homehark cannot report its own death. This runs your actions when notify or the broker has been away for a
    while, and again as a reminder for as long as it is. The actions can use `message`.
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
          data: {title: homehark is not running, message: "{{ message }}"}
        - alias: Every phone that has the Home Assistant app
          action: notify.notify
          data: {title: homehark is not running, message: "{{ message }}", data: {priority: high, ttl: 0}}
    wait:
      name: Wait
      description: Long enough for an ordinary restart.
      selector:
        duration:
      default: {minutes: 2}
    remind_h:
      name: Remind every
      selector:
        number: {min: 1, max: 48, unit_of_measurement: h}
      default: 1
    problem:
      name: The home's problem sensor
      selector:
        entity:
          filter: {integration: mqtt, domain: binary_sensor, device_class: problem}
      default: binary_sensor.homehark_problem

mode: parallel

triggers:
  - id: died
    trigger: state
    entity_id: !input problem
    from: ["on", "off"]
    to: unavailable
    for: !input wait
  # For reminders, and for a notify that was already dead when Home Assistant started.
  - trigger: time_pattern
    seconds: /10

variables:
  remind_h: !input remind_h
  message: homehark is not running. Falls and cries will go unnoticed until it is back.

conditions:
  - condition: or
    conditions:
      - condition: and
        conditions:
          - condition: trigger
            id: died
          - alias: The other trigger did not get to this death first
            condition: template
            value_template: >-
              {{ as_timestamp(this.attributes.last_triggered, 0) < as_timestamp(trigger.to_state.last_changed) }}
      - condition: and
        conditions:
          - condition: state
            entity_id: !input problem
            state: unavailable
            for: !input wait
          - condition: template
            value_template: >-
              {{ as_timestamp(now()) - as_timestamp(this.attributes.last_triggered, 0) > remind_h * 3600 }}

actions:
  - parallel:
      - sequence: !input actions
      - alias: Remember this run even if Home Assistant crashes
        action: homeassistant.save_persistent_states
        continue_on_error: true
