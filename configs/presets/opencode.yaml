# OpenCode. The default policy knows webfetch and websearch. Files stay in the workspace,
# so there is no delivery nudge.
#
# Not confirmed against the real runtime: the tool names, which are inferred from file
# names, and the question that it leaves in place of compacted history.
recovery:
  untrusted_tools: [..., codesearch]
summaries: [..., '^What did we do so far\?$']
delivery:
  mode: "off"
  artifacts: []
