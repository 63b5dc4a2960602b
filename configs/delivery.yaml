# The delivery guard's keys and defaults. A key after `#` is unset by default, and shows an example.

delivery:
  # `enforce`, `shadow` or `off`.
  mode: enforce

  # Rules for the files that a call makes. Results may be JSON or Python's `repr`.
  #   tool: A name pattern for the tool.
  #   result: A path to the files in its result: names, or objects with an `id`, `name`, `filename` or `path`.
  #   arguments: A path to the files in its arguments, in place of `result`.
  #   pattern: A regular expression with one group for the file. It runs on what the path selects, or else on the whole result.
  #   extensions: Count only these kinds of file. `pattern` then runs only on lines that name one, which is much faster.
  #   in_arguments: Count a file only if the model chose its name, in that call or in a script that it wrote.
  #   in_answer: Count a file only if the answer names it.
  artifacts:
    - tool: code_exec
      result: files_out

  # Kinds of file that count with no rule, if the answer names them. Set `[]` where the user shares the disk.
  # `artifacts: []` turns it off too.
  documents: [pdf, docx, xlsx, pptx, odt, ods, odp, epub, csv, png, jpg, jpeg, gif, svg, mp3, mp4, zip]

  # Name patterns for files that need no delivery. They match the whole name, or any tail after a slash.
  ignore:
    - cache/*
    - .cache/*
    - "*_cache/*"
    - "*-cache/*"
    - __pycache__/*
    - "*page?cache*"
    - "*pagecache*"
    - "*.cache"
    - "*.tmp"
    - "*.pyc"

  # Tools that deliver files. A plain name will do for an entry, and `send_file` also matches `sendFileTool`.
  #   tool: A name pattern for the tool.
  #   when_set: Paths into its arguments. If there are any, a call delivers only when one is set.
  #   when_marked: A call delivers only when its arguments hold the `deliver_marker`.
  deliver_tools:
    - send_attachment
    - send_attachments
    - send_file
    - send_files
    - send_user_file
    - SendUserFile
    - attach_file
    - attach_files
    - deliver_file
    - deliver_files

  # A regular expression for a delivery in the model's text, with one group for the file. "" clears a preset's.
  #deliver_marker: 'MEDIA:(\S+)'

  # How the nudge shows a marker, with {file} for the name.
  #marker_example: "MEDIA:{file}"

  # The runtime sends any file whose absolute path stands in the answer, outside code.
  #bare_paths: true

  # A call that must carry the answer.
  #   tool: A tool after whose call the runtime shows no more text, unless the request streams.
  #   argument: The argument that takes the answer.
  #   elsewhere: Arguments that address someone else. A message with one of them and no file is left as it is.
  #answer_in: {tool: message, argument: content}

  # Name patterns for tools whose call ends the run, so that the answer must go with it.
  #terminal_tools: [post_and_exit]

  # With `any`, one successful delivery covers the run. With `each`, every file must be named in one.
  require: any

  # The most upstream calls in a round.
  max_steps: 6

  # Follows the answer if every try to deliver failed. "" shows none.
  failure_notice: "Note: the file could not be delivered."
