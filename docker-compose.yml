# The services and a broker. `make up` creates the secrets and starts them; see docs/compose.md.
name: homehark

x-confined: &confined
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-service: &service
  <<: *confined
  build: .
  user: ${HOMEHARK_USER:?run mosquitto/make-secrets first}
  depends_on: [mosquitto]
  env_file:
    - path: homehark.env
      required: false
  healthcheck:
    test: python -c "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:$$HOMEHARK_MONITORING_PORT/healthz')"
    start_period: 1m

x-environment: &environment
  TZ: ${TZ:-UTC}
  HOMEHARK_KEY: ${HOMEHARK_KEY:?run mosquitto/make-secrets first}
  HOMEHARK_DATA_DIR: /household/homehark-data
  HOMEHARK_MQTT_HOST: mosquitto
  HOMEHARK_MQTT_PORT: "1883"
  HOMEHARK_MQTT_REPLICAS: "true"
  HOMEHARK_MONITORING_PORT: "9099"

x-config: &config
  type: bind
  source: ./homehark.yaml
  target: /household/homehark.yaml
  read_only: true

services:
  mosquitto:
    <<: *confined
    image: eclipse-mosquitto:2.0
    user: "1883:1883"
    working_dir: /mosquitto/data
    entrypoint: [sh, /mosquitto/config/start]
    ports: ["${MQTT_PORT:-1883}:1883"]
    healthcheck:
      test: mosquitto_sub -h 127.0.0.1 -p 1883 -u tap -P "$$PASSWORD_TAP" -t homehark/status -E
      interval: 1m
    environment:
      PASSWORD_CAPTURE: ${PASSWORD_CAPTURE}
      PASSWORD_FEATURES: ${PASSWORD_FEATURES}
      PASSWORD_CLASSIFY: ${PASSWORD_CLASSIFY}
      PASSWORD_NOTIFY: ${PASSWORD_NOTIFY}
      PASSWORD_DASHBOARD: ${PASSWORD_DASHBOARD}
      PASSWORD_TAP: ${PASSWORD_TAP}
      PASSWORD_HOMEASSISTANT: ${PASSWORD_HOMEASSISTANT}
      PASSWORD_DEVICES: ${PASSWORD_DEVICES}
    volumes:
      - ./mosquitto:/mosquitto/config:ro
      - broker:/mosquitto/data

  capture:
    <<: *service
    command: [capture]
    environment:
      <<: *environment
      HOMEHARK_MQTT_USERNAME: capture
      HOMEHARK_MQTT_PASSWORD: ${PASSWORD_CAPTURE}
    volumes: [*config]

  features:
    <<: *service
    command: [features]
    scale: ${REPLICAS:-1}
    environment:
      <<: *environment
      HOMEHARK_MQTT_USERNAME: features
      HOMEHARK_MQTT_PASSWORD: ${PASSWORD_FEATURES}
    volumes: [*config]

  classify:
    <<: *service
    command: [classify]
    scale: ${REPLICAS:-1}
    environment:
      <<: *environment
      HOMEHARK_MQTT_USERNAME: classify
      HOMEHARK_MQTT_PASSWORD: ${PASSWORD_CLASSIFY}
    volumes:
      - *config
      - ./homehark-data/models:/household/homehark-data/models:ro

  notify:
    <<: *service
    command: [notify]
    environment:
      <<: *environment
      HOMEHARK_MQTT_USERNAME: notify
      HOMEHARK_MQTT_PASSWORD: ${PASSWORD_NOTIFY}
      HOMEHARK_HOME_ASSISTANT_TOKEN: ${HOMEHARK_HOME_ASSISTANT_TOKEN:-}
    volumes:
      - *config
      - ./homehark-data:/household/homehark-data

  dashboard:
    <<: *service
    command: [dashboard]
    ports: ["127.0.0.1:8099:8099"]
    environment:
      <<: *environment
      HOMEHARK_MQTT_USERNAME: dashboard
      HOMEHARK_MQTT_PASSWORD: ${PASSWORD_DASHBOARD}
      HOMEHARK_DASHBOARD_LISTEN: 0.0.0.0
      HOMEHARK_HOME_ASSISTANT_TOKEN: ${HOMEHARK_HOME_ASSISTANT_TOKEN:-}
    volumes:
      - *config
      - ./homehark-data:/household/homehark-data

  tap:
    <<: *service
    profiles: [tools]
    restart: "no"
    command: [tap]
    healthcheck: {disable: true}
    environment:
      <<: *environment
      HOMEHARK_MQTT_USERNAME: tap
      HOMEHARK_MQTT_PASSWORD: ${PASSWORD_TAP}
    volumes: [*config]

volumes:
  broker:
