# Open WebUI with Open Terminal. A file written in the terminal reaches the user through
# display_file; a link to its path does not work. Generated images appear by themselves.
#
# Not confirmed against the real runtime: all names and result shapes, which come from
# single source files of unknown date.
failure_patterns:
  # display_file answers without an error when the file is missing.
  - '^\s*\{[^{}]*"exists":\s*false'
delivery:
  artifacts:
    - tool: write_file
      result: path
      pattern: (?i)^(.+\.(?:pdf|docx|xlsx|pptx|csv|html|png|jpe?g|gif|svg|mp3|mp4|zip))$
  deliver_tools: [display_file]
