# OpenClaw. A file reaches the user through the message tool or, in older versions, a
# MEDIA: line. Only documents and media count: the agent also keeps notes and scripts.
# Generated images, video and music are left out, since the runtime delivers them itself.
#
# Not confirmed against the real runtime: the argument names of write and message, what
# exec prints, and which versions still honour MEDIA:.
delivery:
  artifacts:
    - tool: write
      arguments: path
      pattern: &document (?i)^(.+\.(?:pdf|docx|xlsx|pptx|csv|png|jpe?g|gif|svg|mp3|mp4|zip))$
    - tool: write
      arguments: file_path
      pattern: *document
    - tool: exec
      pattern: (?i)\b(?:saved|wrote|written|exported)\b[^\n\\]{0,40}?([\w./~-]+\.(?:pdf|docx|xlsx|pptx|csv|png|jpe?g|gif|svg|mp3|mp4|zip))\b
  deliver_tools:
    - tool: message
      when_set: [media, mediaUrl, path, filePath]
  deliver_marker: (?m)^[ \t]*MEDIA:[ \t]*(\S+)
  marker_example: MEDIA:{file}
