# One policy for each preset, and its tests:
#   turnguard check configs/tests/presets.yaml
policies:
  auto: {preset: auto, claims: {mode: enforce, action: block}}
  claude-code: {preset: claude-code}
  codex: {preset: codex}
  commonly: {preset: commonly}
  gemini-cli: {preset: gemini-cli}
  hermes: {preset: hermes}
  langchain-strict: {preset: langchain, claims: {mode: enforce}}
  mort: {preset: mort}
  nanobot: {preset: nanobot}
  open-webui: {preset: open-webui}
  openai-agents: {preset: openai-agents}
  openclaw: {preset: openclaw}
  opencode: {preset: opencode}
  gated: {preset: auto, gate: {mode: enforce}}
  smolagents-gated: {preset: smolagents, gate: {mode: enforce}}
  finish: {finish: {mode: enforce}}
  replies: {replies: {mode: enforce}, gate: {mode: enforce}}
  pi: {preset: pi}
  qwen-code-strict: {preset: qwen-code, claims: {mode: enforce}}
tests:
  - default.yaml
  - auto.yaml
  - finish.yaml
  - replies.yaml
  - frameworks.yaml
  - claude-code.yaml
  - codex.yaml
  - commonly.yaml
  - gemini-cli.yaml
  - hermes.yaml
  - langchain.yaml
  - mort.yaml
  - nanobot.yaml
  - open-webui.yaml
  - openai-agents.yaml
  - openclaw.yaml
  - opencode.yaml
  - pi.yaml
  - qwen-code.yaml
