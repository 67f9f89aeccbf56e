"""Prints what Home Assistant's integrations need in the tests. Runs under Home Assistant's own Python."""

import json
import re
from pathlib import Path

import homeassistant
from homeassistant.const import BASE_PLATFORMS

USED = ["blueprint", "isal", "mobile_app", "mqtt", "recorder"]

package = Path(homeassistant.__file__).parent
# `bootstrap` cannot be imported until these requirements are installed, so its list is read as text.
always = (package / "bootstrap.py").read_text().split("\nDEFAULT_INTEGRATIONS = {")[1].split("\n}")[0]
manifests = {}
wanted = {*re.findall(r'"(\w+)"', always), *BASE_PLATFORMS, *USED}
while missing := wanted - manifests.keys():
    for name in missing:
        manifests[name] = json.loads((package / "components" / name / "manifest.json").read_text())
        wanted.update(manifests[name].get("dependencies", []), manifests[name].get("after_dependencies", []))

for requirement in sorted(
    {one for manifest in manifests.values() for one in manifest.get("requirements", [])}
):
    if not requirement.startswith("home-assistant-frontend"):
        print(requirement)
