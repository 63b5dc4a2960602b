# The delivery guard's defaults.
delivery:
  mode: enforce
  artifacts:
    - tool: code_exec
      result: files_out
  documents: [pdf, docx, xlsx, pptx, odt, ods, odp, epub, csv, png, jpg, jpeg, gif, svg, mp3, mp4, zip]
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
  require: any
  max_steps: 6
  failure_notice: "Note: the file could not be delivered."
