"""Who recorded the corpus's sets, for model cards."""

from collections.abc import Iterable

from homehark_training.sound.dataset import Clip

CREDITS = {
    "safe": "SAFE, Garcia and Huang 2025; terms not stated",
    "sisfall_video": "SisFall videos, Sucerquia et al. 2017; terms not stated",
    "donateacry": "Donate-a-cry, Veres; ODbL",
    "giulbia": "giulbia/baby_cry_detection; terms not stated",
    "esc50": "ESC-50, Piczak 2015; CC BY-NC 3.0",
    "kitchen20": "Kitchen20, Moreaux et al. and Freesound uploaders; Apache-2.0, clips' terms unknown",
    "urbansound8k": "UrbanSound8K, Salamon et al. 2014; non-commercial",
    "speechocean762": "speechocean762, Zhang et al. 2021; free for any use",
    "catmeows": "CatMeows, Ludovico, Ntalampiras et al.; terms not stated",
    "instruments": "Freesound uploaders, via seth814/Audio-Classification; clips' terms unknown",
    "media": "tyiannak/multimodalAnalysis; terms not stated",
    "room_events": "Sharwin24/Machine-Learning-and-Sensing; terms not stated",
    "ambience": "ambient-mixer uploaders, via ruiiwang/noise_dataset; terms not stated",
    "washroom": "washroom sounds, harshith20; Apache-2.0",
    "appliances": "Timgrau/Projektarbeit-1; partly CC0",
}


def credit_lines(clips: Iterable[Clip]) -> list[str]:
    return sorted({CREDITS.get(clip.set, clip.set or "the household's own recordings") for clip in clips})
