# Hermes. A file reaches the user through MEDIA:<path> in the answer. Only documents and
# media count: the agent also keeps notes and scripts. Generated images and speech are
# left out, since the runtime attaches them itself.
#
# Not confirmed against the real runtime: the shape of the results of terminal and
# execute_code. Some versions also deliver a bare absolute path; that is not counted
# here, so it draws a nudge that was not needed.
delivery:
  artifacts:
    - tool: write_file
      arguments: path
      pattern: (?i)^(.+\.(?:pdf|docx|xlsx|pptx|csv|png|jpe?g|gif|svg|mp3|mp4|zip))$
    - tool: terminal
      pattern: &saved (?i)\b(?:saved|wrote|written|exported|created)\b[^\n\\]{0,40}?([\w./~-]+\.(?:pdf|docx|xlsx|pptx|csv|png|jpe?g|gif|svg|mp3|mp4|zip))\b
    - tool: execute_code
      pattern: *saved
  # Hermes keeps documents for the user under its cache folder.
  ignore: [__pycache__/*, "*page?cache*"]
  deliver_tools: []
  deliver_marker: MEDIA:[ \t]*(\S+)
  marker_example: MEDIA:{file}
