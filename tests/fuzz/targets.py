from tests.fuzz import adapters, commands, feishu, hub, patches, remote, splicers, telegram
from tests.fuzz.running import Target

TARGETS = {
    "frames": Target(hub.make_frame, hub.check_frame, hub.serving),
    "control": Target(hub.make_command, hub.check_command, hub.serving),
    "payloads": Target(adapters.make_payload, adapters.check_payload),
    "channels": Target(adapters.make_channel_request, adapters.check_channel_request),
    "transcripts": Target(adapters.make_transcript, adapters.check_transcript),
    "json": Target(splicers.make_json, splicers.check_hooks),
    "members": Target(splicers.make_member, splicers.check_member),
    "toml": Target(splicers.make_toml, splicers.check_toml),
    "yaml": Target(splicers.make_yaml, splicers.check_hooks),
    "patches": Target(patches.make, patches.check),
    "risks": Target(commands.make_line, commands.check_risks),
    "rules": Target(commands.make_rule, commands.check_rules),
    "remote": Target(remote.make, remote.check),
    "feishu": Target(feishu.make, feishu.check),
    "telegram": Target(telegram.make, telegram.check),
}
