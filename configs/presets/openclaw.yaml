# OpenClaw. It shows only a run's last message, so answers are held. A file reaches the user
# through the message tool or a MEDIA: line. Only documents and media count: the agent also keeps
# notes and scripts. Generated images, video and music are left out, since it delivers them itself.
recognise:
  - system: '<!-- openclaw:'
  - system: 'running inside OpenClaw'
  - user: '^<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>'
  # Its request for a summary has neither.
  - {system: '^You are a context summarization assistant', user: '^<conversation>\s*\[User sender='}

subagents:
  - user: '\A\s*(?:\[[^\]\n]*\] )?\[Subagent Context\]'

wrappers:
  - {tool: tool_call, name: id, arguments: args, result: result, reaches: [message, web_fetch, web_search]}
  - ...
reminders:
  - ...
  # What stands before and after the user's own words.
  - '\A\s*\[\w{3} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]*\] '
  - '(?s)Conversation info[^\n]*\n```json\n.*?\n```'
  - '(?s)Sender \(untrusted[^\n]*\n```json\n.*?\n```'
  - 'Runtime: agent=[^\n]*'

delivery:
  artifacts:
    - tool: write
      arguments: path
      extensions: &documents [pdf, docx, xlsx, pptx, csv, png, jpg, jpeg, gif, svg, mp3, mp4, zip]
    - {tool: write, arguments: file_path, extensions: *documents}
    - tool: exec
      pattern: (?i)\b(?:saved|wrote|written|exported|created)\b[^\n\\]{0,40}?([\w./~-]+\.(?:pdf|docx|xlsx|pptx|csv|png|jpe?g|gif|svg|mp3|mp4|zip))\b
      extensions: *documents
      in_arguments: true
    - tool: exec
      arguments: command
      pattern: (?i)(?:(?:save|write|export|output|to_)\w*\(\s*\\?["']|(?:\s-o|--output[ =]|>)\s*["']?)([\w./~-]+\.\w+)
      extensions: *documents
      in_answer: true
  deliver_tools:
    - tool: message
      when_set: [media, mediaUrl, mediaUrls, path, filePath, attachments, buffer]
    - {tool: message, when_marked: true}
  deliver_marker: (?m)^[ \t]*MEDIA:[ \t]*(\S+)
  marker_example: MEDIA:{file}

# OpenClaw runs an answer that is nothing but a printed call, as local servers sometimes leave one.
protocols:
  - ...
  - name: printed
    native: true
    starts: ['<function=', '[', '<|channel|>', 'commentary to=', 'analysis to=', 'final to=']
    calls:
      - opens: '(?i)(?:<function=|\[tool:|\[|\bto=)(?P<tool>[\w.:-]+)(?:>|\]|[ \t]+code\s*(?:<\|message\|>)?)\s*(?P<from>[{<])'
    write: {result: "The call to {tool} was not made. {text}", beside: "{calls}"}
