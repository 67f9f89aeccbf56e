# An ESP32 and an INMP441 as one room's microphone. In homehark.yaml:
#
#   - name: Bathroom
#     source: udp://bathroom-microphone.local
#
# The sound is not encrypted on its way, so keep this to a network that you trust.

substitutions:
  homehark_address: 192.0.2.2  # The machine that runs `homehark capture`. Never an address that ends in .255.

esphome:
  name: bathroom-microphone

esp32:
  board: esp32dev
  framework:
    type: esp-idf

logger:

wifi:
  ssid: !secret wifi_ssid
  password: !secret wifi_password
  power_save_mode: none  # Saving power drops datagrams.
  on_connect:
    - microphone.capture: room
  on_disconnect:
    - microphone.stop_capture: room

udp:
  id: to_homehark
  addresses:  # Without this, ESPHome broadcasts the room to the whole network.
    - ${homehark_address}
  port: 18511

i2s_audio:
  i2s_lrclk_pin: GPIO25
  i2s_bclk_pin: GPIO26

microphone:
  - platform: i2s_audio
    id: room
    adc_type: external
    i2s_din_pin: GPIO33
    channel: left  # The INMP441's L/R pin is tied to ground.
    sample_rate: 16000
    bits_per_sample: 32bit
    correct_dc_offset: true
    on_data:
      - udp.write:
          id: to_homehark
          data: !lambda "return x;"
