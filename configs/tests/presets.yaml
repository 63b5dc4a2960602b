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
  adk: {preset: adk, gate: {mode: enforce}}
  cline: {preset: cline, gate: {mode: enforce}}
  crewai: {preset: crewai, gate: {mode: enforce}}
  smolagents: {preset: smolagents, gate: {mode: enforce}}
  mastra: {preset: mastra}
  pydantic-ai: {preset: pydantic-ai}
  vercel-agent: {preset: vercel-agent}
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
