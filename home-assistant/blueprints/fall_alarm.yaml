blueprint:
  name: "homehark: fall alarm"
  description: >-
    Runs your actions once each time a fall or a check-in becomes an alarm, also for one that began while
    Home Assistant was down. The actions can use `message` and `incident`.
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
          data: {title: Fall alarm, message: "{{ message }}"}
        - alias: Every phone that has the Home Assistant app
          action: notify.notify
          data: {title: Fall alarm, message: "{{ message }}", data: {priority: high, ttl: 0}}
    stage:
      name: Stage sensor
      selector:
        entity:
          filter: {integration: mqtt, domain: sensor, device_class: enum}
      default: sensor.homehark_stage
    topic:
      name: Event topic
      description: Change it only if you changed `mqtt.prefix`.
      selector:
        text:
      default: homehark/out/home/event

mode: parallel

triggers:
  - id: live
    trigger: mqtt
    topic: !input topic
    value_template: "{{ value_json.event_type }}"
    payload: fall_alarm
  # These two catch up after an outage. The wait lets an event that was held back arrive first.
  - trigger: state
    entity_id: !input stage
    from: [unavailable, unknown]
    to: alarm
    for: {seconds: 3}
  - trigger: homeassistant
    event: start

variables:
  stage: !input stage
  incident: "{{ trigger.payload_json if trigger.id == 'live' else dict(states[stage].attributes or {}) }}"
  message: >-
    {{ 'Drill: ' if incident.get('drill') -}}
    {% if incident.get('kind') == 'inactivity' %}No sign of life at home.
    {%- else %}{{ incident.get('wearer') or 'Someone' }} may have fallen
    {{- ' (' ~ incident.room ~ ')' if incident.get('room') }}.{% endif %}

conditions:
  - alias: This alarm has not been told yet
    condition: template
    value_template: >-
      {{ trigger.id == 'live' or (is_state(stage, 'alarm')
         and as_timestamp(incident.started_at) > as_timestamp(this.attributes.last_triggered, 0)) }}

actions:
  - parallel:
      - sequence: !input actions
      - alias: Remember this run even if Home Assistant crashes
        action: homeassistant.save_persistent_states
        continue_on_error: true
