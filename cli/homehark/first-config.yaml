## homehark's config. Take the "# " off the lines that you need, then check with `homehark doctor`.
## Any value can come from the environment, as in `password: !env CAMERA_PASSWORD`.

## The broker that Home Assistant uses. With its Mosquitto app, add a Home Assistant user and give that login.
## Without a host, `homehark run` starts a broker of its own.
mqtt:
#   host: homeassistant.local
#   username: homehark
#   password: change-me

## One microphone each. docs/sources.md sets up every kind.
rooms:
#   - name: Nursery
#     source: rtsp://user:password@192.0.2.10:554/stream1   # a camera; type the password as it is
#     listen_for: [cry]                                     # left out, it is [fall, cry]
#   - name: Bathroom
#     source: udp://bathroom-microphone.local               # ESPHome
#     listen_for: [fall]
#   - name: Kitchen
#     source: wyoming://192.0.2.11:10600
#   - name: Study
#     source: card                                          # this machine's microphone
#   - name: Living room
#     source: mqtt                                          # published to homehark/in/living_room/sound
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

## The above gives entities in Home Assistant, but rings no phone. For that, fill in this and the carers.
## An administrator makes a long-lived token on their profile's Security tab.
home_assistant:
#   url: http://homeassistant.local:8123
#   token: paste-it-here

## Who is asked "Are you OK?" after a fall.
residents:
#   - name: Ann
#     phone: mobile_app_anns_phone

## Who is alarmed by a fall, in this order, and told of a cry. `homehark doctor` lists the phones.
carers:
#   - name: Ben
#     phone: mobile_app_bens_phone
#     told_of: [fall, cry]

## A few seconds of sound are kept with each incident, on this machine only.
clips:
#   keep: true
#   days: 7
