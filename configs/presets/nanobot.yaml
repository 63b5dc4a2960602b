# nanobot. A file reaches the user through the message tool's media argument. Only
# documents and media count: the agent also keeps notes and scripts.
#
# Not confirmed against the real runtime: all names and result shapes, which come from
# its source and not from a capture.
delivery:
  artifacts:
    - tool: write_file
      pattern: (?im)^Successfully wrote \d+ \w+ to (.+\.(?:pdf|docx|xlsx|pptx|csv|png|jpe?g|gif|svg|mp3|mp4|zip))$
    - tool: generate_image
      result: artifacts.#.path
    - tool: exec
      pattern: (?i)\b(?:saved|wrote|written|exported)\b[^\n\\]{0,40}?([\w./~-]+\.(?:pdf|docx|xlsx|pptx|csv|png|jpe?g|gif|svg|mp3|mp4|zip))\b
  deliver_tools:
    - tool: message
      when_set: [media]
