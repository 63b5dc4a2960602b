# Gemini CLI. The default policy knows google_web_search and web_fetch. Files stay in the
# workspace, so there is no delivery nudge.
#
# Not confirmed against the real runtime: the words with which it restarts a model that
# stopped early.
reminders: [..., '^System: Please continue\.$']
delivery:
  mode: "off"
  artifacts: []
