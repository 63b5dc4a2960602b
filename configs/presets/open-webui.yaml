# Open WebUI with Open Terminal. A file written in the terminal reaches the user through
# display_file; a link to its path does not work. Generated images appear by themselves.
#
# Written from its source and from public reports, not from a capture.
recognise:
  - headers: {X-Openwebui-Chat-Id: .}
  - headers: {X-Openwebui-User-Id: .}
  - tools: [display_file, run_command]

# Titles, tags and follow-up questions.
side_requests: [..., {without_tools: true, user: '^### Task:\s+(?:Generate|Suggest|Analyze)'}]
failure_patterns:
  # display_file answers without an error when the file is missing.
  - '^\s*\{[^{}]*"exists":\s*false'

delivery:
  artifacts:
    - tool: write_file
      result: path
      extensions: &documents [pdf, docx, xlsx, pptx, csv, html, png, jpg, jpeg, gif, svg, mp3, mp4, zip]
    - tool: run_command
      pattern: (?i)\b(?:saved|wrote|written|exported|created)\b[^\n\\]{0,40}?([\w./~-]+\.(?:pdf|docx|xlsx|pptx|csv|png|jpe?g|gif|svg|mp3|mp4|zip))\b
      extensions: *documents
      in_arguments: true
    - tool: run_command
      arguments: command
      pattern: (?i)(?:(?:save|write|export|output|to_)\w*\(\s*\\?["']|(?:\s-o|--output[ =]|>)\s*["']?)([\w./~-]+\.\w+)
      extensions: *documents
      in_answer: true
  deliver_tools: [display_file]
