from homehark_notify.home_assistant.check import phone_findings
from homehark_shared.config import Config

ACTIONS = ["mobile_app_pixel", "notify", "persistent_notification", "send_message"]


def findings(listen_for, **people):
    room = {"name": "Den", "source": "mqtt", "listen_for": listen_for}
    config = Config(home_assistant={"url": "http://127.0.0.1:1"}, rooms=[room], **people)
    return phone_findings(config, ACTIONS)


def test_a_phone_that_is_named_by_its_entity_is_answered_with_the_phones_alone():
    assert findings("cry", carers=[{"name": "Ben", "phone": "notify.pixel"}]) == [
        (False, "Ben: pixel is no notify action; the phones are mobile_app_pixel")
    ]


def test_it_says_when_no_phone_would_ring_and_counts_it_a_fault_if_a_resident_is_asked():
    ((well, text),) = findings("cry")
    assert well and text.startswith("no carer is told of a cry")
    well, text = findings("fall", residents=[{"name": "Ann", "phone": "mobile_app_pixel"}])[-1]
    assert not well and text.startswith("no carer is told of a fall")
