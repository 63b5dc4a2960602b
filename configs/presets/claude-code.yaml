# Claude Code. The default policy knows WebFetch, WebSearch, its reminders and its
# summaries. Files stay in the workspace, so there is no delivery nudge.
#
# Not confirmed against the real runtime: that every failed tool sets is_error. WebFetch
# first sends the page to a small model as user text; a block there is passed on.
delivery:
  mode: "off"
  artifacts: []
