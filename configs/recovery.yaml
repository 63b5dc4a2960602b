# The recovery guard's keys and defaults. A key after `#` is unset by default, and shows an example.

recovery:
  # `enforce`, `off`, or `shadow`, which audits blocks and makes no call.
  mode: enforce

  # Name patterns for tools that return third-party content, directly or through a wrapper.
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

  # Whether other tools' results may be set aside. Unset, it is `probe`, or `keep` if the policy sets `untrusted_tools`.
  #other_results: keep

  # How a runtime labels the results in a history that it has flattened for a summary.
  #   result: A regular expression for the start of one.
  #   end: A regular expression for what follows it.
  flattened:
    result: '(?im)^\[(?:tool|function)[ _](?:result|output|response|error)[^\]\n]{0,80}\]:'
    end: '(?im)^(?:\[(?:user|assistant|system|tool)[^\]\n]{0,80}\]:|</conversation>)'

  # `upstream` probes the provider. With `none`, recovery goes straight to guessing.
  probe: upstream

  # The most probes in one recovery.
  max_probes: 16

  # The only tools that a retry may call. Other calls are dropped, and a reply with nothing left counts as blocked.
  # In Messages the notice says so and the tools stay, since thinking is signed over them.
  #offer: [post_message]

  # What the user reads in place of a block that stands.
  #give_up_reply: A content filter stopped this request.

  # Which replies are a guardrail's blocks. Yours are tried before those of signatures.yaml, and the first whose keys
  # all hold decides. Only the first 1 MiB of an error is searched.
  #   name: The name in events. The default is `custom`.
  #   action: `recover`, the default; `final` to pass the block on; `ignore` for a look-alike; or `strip_thinking` to
  #     retry without signed thinking.
  #   status: HTTP statuses. The default is any error. 200 searches successful replies, and needs `path`.
  #   path: Paths into the body or an event, of which one must match. The default is the whole body.
  #   pattern: A regular expression for the value. The default is any value but null, false and "".
  #   contains: Texts of which the raw body must hold one: a cheap first test.
  #signatures: [{name: kong, status: 400, path: error.message, pattern: '^bad request$'}]

  # What the model reads in place of a result.
  notice: >-
    This result was set aside and is no longer available. The same source is likely to be
    set aside again. Please carry on with the other information, and mention that a source was left out.
