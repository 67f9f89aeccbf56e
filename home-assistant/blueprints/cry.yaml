blueprint:
  name: "homehark: crying"
  description: >-
    Runs your actions once for each episode of crying in a room, also for one that began while Home Assistant
    was down. The actions can use `message` and `incident`.
  domain: automation
  homeassistant:
    min_version: 2024.10.0
  input:
    cry:
      name: The room's cry sensor
      selector:
        entity:
          filter: {integration: mqtt, domain: binary_sensor, device_class: sound}
    actions:
      name: Actions
      selector:
        action:
      default:
        - action: persistent_notification.create
          data: {title: Crying, message: "{{ message }}"}

mode: parallel

triggers:
  - id: live
    trigger: state
    entity_id: !input cry
    from: "off"
    to: "on"
  # These two catch up after an outage. The wait lets the episode's attributes arrive.
  - trigger: state
    entity_id: !input cry
    from: [unavailable, unknown]
    to: "on"
    for: {seconds: 1}
  - trigger: homeassistant
    event: start

variables:
  cry: !input cry
  incident: "{{ dict(states[cry].attributes or {}) }}"
  message: "{{ 'Drill: ' if incident.get('drill') }}A baby is crying ({{ incident.get('room') }})."

conditions:
  - alias: This episode has not been told yet
    condition: template
    value_template: >-
      {{ trigger.id == 'live' or (is_state(cry, 'on')
         and as_timestamp(incident.started_at) > as_timestamp(this.attributes.last_triggered, 0)) }}

actions:
  - parallel:
      - sequence: !input actions
      - alias: Remember this run even if Home Assistant crashes
        action: homeassistant.save_persistent_states
        continue_on_error: true
