# The finish guard's keys and defaults. The lists after `answer_tools` hold regular expressions.

finish:
  # `enforce`, `shadow` or `off`.
  mode: shadow

  # The kinds of early stop that draw a nudge.
  kinds: [empty, announced, call_as_text]

  # Tools that speak to the user. After one of them, a run may end in silence.
  answer_tools: [message, "*send_message*", "*post_message", reply, respond, "send_*file*", "send_attachment*",
    "*attach_file*", display_file, final_answer, attempt_completion, finish, submit, "task_complete*",
    "*structured?output", structuredoutput, "*_yield", "*react", "*_reaction", tts, text_to_speech]

  # The answer's last sentence, without an opening word such as "Okay", is an announcement if it matches.
  announcements:
    # With "now" or "next", any verb will do.
    - "(?i)^(?:now|next|first|then),? (?:I(?:'ll| will| need to| am going to|'m going to)|let me|let's) "
    - "(?i)^(?:I(?:'ll| will) (?:now|next|first)|I(?:'m| am) (?:now )?(?:going|about) to|let me) "
    - "(?i)^(?:I'll|I will) .* (?:now|next|right away)\\W*$"
    # Without it, "I'll use tabs" only agrees to something, so the verb must be one of work.
    - "(?i)^(?:I'll|I will|I need to|I still need to|let's) (?:also |just |quickly |go ahead and )?\
      (?:add|analy[sz]e|apply|begin|build|call|check|commit|continue|create|debug|delete|deploy|dig|download|edit|examine|\
      execute|explore|extract|fetch|find|fix|generate|grep|implement|initiali[sz]e|inspect|install|investigate|list|\
      look|make (?:the|this|that|these|those) (?:\\w+ )?(?:change|edit|fix|modification|update)s?|merge|modify|\
      move (?:the|it)|open|patch|proceed|pull|push|query|re-?run|read|rebuild|refactor|remove|rename|replace|restart|\
      retry|revert|review|rewrite|run|save|scan|search|send|set up|start|take a look|test|update|verify|write)\\b"
    - "(?i)^(?:now|I'm now|I am now) (?:add|apply|attach|build|check|creat|download|fetch|fix|generat|implement|install|\
      read|runn|search|send|test|updat|upload|writ)ing\\b"
    - "(?i)^I(?:'m| am) (?:add|apply|attach|build|check|creat|download|fetch|fix|generat|implement|install|\
      read|runn|search|send|test|updat|upload|writ)ing [^,:;]*\\bnow\\W*$"
    - "(?i)^(?:add|apply|build|check|continu|creat|fetch|fix|implement|investigat|look|proceed|read|runn|search|\
      start|test|updat|writ)ing [^,:;]*(?:\\bnow\\W*|\\.\\.\\.|…|:)$"
    - "^(?:我(?:这就|现在就?|马上|立即|先?来|先去)|让我|(?:现在|接下来|下面)，?(?:我|让我))"
    - "(?i)^(?:сейчас (?:я )?[а-яё]+[ую]|теперь (?:я )?(?:провер|исправ|запущ|созда|добав)[а-яё]+)(?:$|[ .:])"
    - "(?i)^(?:(?:ahora )?(?:voy|procedo|procederé) a|déjame|permíteme) "

  # A last sentence that matches is no announcement: it waits, sets a condition, or speaks of another time.
  unless:
    - "(?i)\\b(?:if|once|when|whenever|after|until|unless|as soon as|while|meanwhile|pending|otherwise)\\b"
    - "(?i)\\b(?:later|tomorrow|tonight|future|from now on|for now|going forward|next (?:time|week|month|session)|\
      every|always|at \\d|in \\d+ \\w+|on \\w+day|background)\\b"
    - "(?i)(?:'ll|will|to|me|let's) (?:now |just |also )?(?:not|never|no longer|wait|await|pause|stop|end|be|keep|\
      leave|hold|\
      stand|stay|remember|know|need|let|monitor|watch|remind|notify|get back|follow up|report back|check back|\
      hand|step|skip|assume|treat|avoid|consider|call it|wrap|close|sign)\\b"
    - "(?i)\\b(?:with|(?:back|up|over) to|from|ask|tell|give|guide|help|walk|transfer|connect|update) you\\b|\
      \\byou(?:'|\\s+\\w)"
    - "如果|等|之后|以后|稍后|明天|知道|已经|的话"
    - "(?i)\\b(?:si|cuando|una vez|esperar|saber)\\b|если|когда|жду|подожд"

  # An answer whose last 500 bytes match has stopped for a reason: it asks something, or waits for a job.
  asks:
    - "[?？]"
    - "(?i)\\b(?:please|let me know|tell me|say the word|your (?:go-ahead|approval|confirmation|call)|if you|once you|\
      when you|waiting (?:for|on)|por favor)\\b|请|пожалуйста"
    - "(?i)\\b(?:(?:is|are) (?:still )?(?:running|working) in the background|still running|(?:be|get) notified|\
      (?:when|once|as) (?:it|they|each)(?: \\w+)? (?:complet|finish)|background (?:sub-?)?agent)"

  # An empty reply may be the right answer to a user's message that matches, or with no tools to a system prompt.
  silence:
    - "(?i)\\b(?:(?:say|reply|respond|answer|return|output|print|write)(?: with)? nothing(?:[.,!]|$)|\
      (?:say|reply|respond|answer|return|output|print|write)(?: with)? nothing (?:at all|if|when|unless)|\
      (?:an? )(?:empty|blank) (?:string|reply|response|message|answer|output|line)|(?:stay|remain|keep) (?:silent|\
      quiet)|\
      (?:don't|do not|no need to) (?:reply|respond|answer|say anything)(?:[.,!]|$| (?:if|when|unless|at all)))"

  # A user who asked for words, and no work, gets no nudge for an announcement or a printed call.
  words_only:
    - "(?i)\\b(?:(?:don't|do not) (?:\\w+ ){1,5}yet|(?:don't|do not) (?:do|change|edit|run|touch) anything|\
      (?:just|only) (?:tell|explain|plan|describe|say|reply|answer|acknowledge)|\
      (?:what|how) (?:will|would) you|what are you going to|(?:what's|what is) (?:next|your plan)|\
      (?:stop|pause|wait) (?:after|before|for|until)|one step at a time|translate|rephrase)\\b"
