## homehark's config. Take the "# " off the lines that you need, then check with `homehark doctor`.
## Any value can come from the environment, as in `password: !env CAMERA_PASSWORD`.

## The broker that Home Assistant uses. Without a host, `homehark run` starts one of its own.
mqtt:
#   host: homeassistant.local
#   username: homehark
#   password: change-me

## One microphone each. docs/sources.md sets up every kind.
rooms:
  - name: Living room
    source: mqtt                # PCM or WAV published to homehark/in/living_room/sound
    listen_for: [fall, cry]
#   - name: Nursery
#     source: rtsp://user:password@192.0.2.10:554/stream1   # a camera; type the password as it is
#     listen_for: [cry]
#   - name: Bathroom
#     source: udp://bathroom-microphone.local               # ESPHome
#     listen_for: [fall]
#   - name: Kitchen
#     source: wyoming://192.0.2.11:10600
#   - name: Study
#     source: card                                          # this machine's microphone
#   - name: Hall
#     source: browser                                       # through the dashboard's Try it page

## People who carry a phone or wear a sensor at the waist, chest, pocket or wrist.
wearers:
#   - name: Ann
#     sensors:
#       - placement: pocket
#         source:               # Sensor Logger pushes to http://THIS-MACHINE:8765/ followed by the token
#           type: http
#           token: NEW_TOKEN

## Alarms reach Home Assistant as entities with no more than the above. Pushes to phones need its API:
## make a long-lived token on your profile's Security tab.
home_assistant:
#   url: http://homeassistant.local:8123
#   token: paste-it-here

## Who is asked "Are you OK?" after a fall.
residents:
#   - name: Ann
#     phone: mobile_app_anns_phone

## Who is alarmed, in this order.
carers:
#   - name: Ben
#     phone: mobile_app_bens_phone
#     told_of: [fall, cry]

## A few seconds of sound are kept with each incident, on this machine only.
clips:
#   keep: true
#   days: 7
