# The default policy. Every preset and every policy starts from it, together with
# signatures.yaml and claims.yaml.

# Text that runtimes add to user turns by themselves. It does not start a new run.
reminders:
  - '(?s)<system[-_]reminder>.*?</system[-_]reminder>'
  - '(?s)<environment_(?:context|details)>.*?</environment_(?:context|details)>'

# How runtimes open the summary that stands in for history they have dropped.
summaries:
  - '(?i)session is being continued from a previous conversation'
  - '(?i)conversation history before this point was compacted'
  - '(?i)another language model started to solve this problem'
  - '(?i)^\W*(?:(?:archived )?context (?:compaction|summary)|conversation[ _]summary|state_snapshot)'
  - '(?i)^\W*(?:here is a )?summary of (?:the |our )?(?:(?:earlier|previous|prior) conversation|conversation (?:so far|to date))'

keepalive: 15s

budget:
  per_conversation: 500
  per_tenant_per_minute: 60000

recovery:
  mode: enforce
  # Names match in any letter case, with or without an MCP server's prefix.
  untrusted_tools:
    - "*web?search*"
    - "*websearch*"
    - "*web?fetch*"
    - "*webfetch*"
    - "*search?web"
    - "*search_the_web"
    - "*internet?search"
    - "*search?internet"
    - web
    - web_extract
    - web_read*
    - web_browse*
    - web_crawl*
    - browse
    - browse_*
    - browser*
    - playwright_*
    - puppeteer_*
    - fetch
    - fetch_url*
    - fetch_page*
    - fetch_web*
    - fetch_html
    - fetch_content
    - url_fetch
    - url_context
    - http_get
    - http_request
    - requests_get
    - get_webpage*
    - get_web_page*
    - get_website*
    - get_url*
    - read_webpage*
    - read_web_page*
    - read_website*
    - read_url*
    - open_url
    - visit_*page
    - visit_url
    - scrape*
    - crawl*
    - google_search*
    - bing_search*
    - brave_*search*
    - duckduckgo*
    - ddg_search
    - exa_*
    - firecrawl*
    - perplexity*
    - searx*
    - serpapi*
    - serper*
    - tavily*
    - news_search
    - search_news
    - wikipedia*
    - x_search
  probe: upstream
  max_probes: 16
  notice: >-
    This result was set aside and is no longer available. The same source is likely to be
    set aside again. Please carry on with the other information, and mention that a source was left out.

delivery:
  mode: enforce
  artifacts:
    - tool: code_exec
      result: files_out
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

claims:
  mode: shadow
  action: annotate
