# The claims guard's keys and defaults.

claims:
  # `enforce`, `shadow` or `off`.
  mode: shadow

  # What a blocking finding leads to. `annotate` adds the notice. `nudge` first asks the model to mend it, but never to
  # repeat a failed call. `block` holds the stream, and sends the findings in place of the answer, which goes to the
  # audit log. A JSON answer, or one marked X-Turnguard-Phase, is only audited.
  action: annotate

  # The categories that trigger `action`, and make `verify` exit with 1.
  blocking:
    - fake_completion
    - missing_evidence
    - unsupported_claim
    - mock_claimed_as_real
    - external_action_without_approval
    - scope_drift
    - underimplementation

  # Holds answers to the rules for result documents. In a chat, "Done." needs no evidence.
  result_documents: false

  approval:
    # Tools that need approval: a user's yes to a question about the action, and not an order alone. It covers the rest
    # of the run. To stop a call before it runs, use the gate.
    required: []
    # Tools whose result can give approval too.
    tools: ["*approv*", "ask_user*", askuserquestion, ask_human, "*user_confirm*", "request_confirm*", confirm, confirm_action]

  # Name patterns for tools whose names do not say what they do. A `delegate` backs any claim, and the arguments of an
  # `answer` tool are the answer. Any other tool is known by the words in its name: see `actions` and `things`.
  tools:
    shell: [bash, sh, zsh, "*shell", "shell_*", "*shell_command", "*shell_call", terminal, "*terminal_cmd", "*terminal_command",
      run_in_terminal, exec, exec_command, execute_command, execute_bash, run_bash, run_command, run_cmd, run, execute, cmd, command]
    code: ["*python*", "*interpreter*", code_exec, "*code_execution*", execute_code, exec_code, run_code, run_script,
      "execute_ipython*", "*repl", "run_js*", run_javascript, process, bashoutput, taskoutput, write_stdin]
    editor: [write, edit, multiedit, multi_edit, patch, replace, create, insert, apply_patch, apply_diff, "str_replace*",
      search_replace, "*editor", save, append, notebookedit, write_file, edit_file, write_to_file, replace_in_file, edit_block]
    delegate: [task, agent, "*subagent*", "spawn*", "*_spawn", wait_agent, workflow, "delegate*", "computer*", browser, "browser_*click*",
      "browser_*press*", "browser_*type*", "browser_*eval*", "browser_*act*", click, "http_request", "api_request", "api_call", call_api]
    inert: ["todo_write", todowrite, todoread, write_todos, update_plan, "*planmode", think, "*thinking", skill, killshell,
      taskcreate, taskupdate, taskstop, askuserquestion, "ask_user*", ask_human, "ask_*question", route, wait, sleep]
    answer: [structuredoutput, structured_output, final_answer, final_result, attempt_completion]

  # What an answer can claim and a call can do. At most 64.
  #   verbs     single words, in their past forms; states count only after "is" or "has been"
  #   tools     words in the names of tools that do it, or whole names
  #   commands  shell commands that do it; signs are phrases by which any output shows that it is so
  #   also      other actions whose calls can stand for it; "*" is all
  #   things    what it is done to, the most usual first; implies is assumed where a claim names none
  #   ordinary  the verb is as often said of the answer's own text: "I added a paragraph"
  actions:
    send:
      verbs: [sent, resent, emailed, e-mailed, mailed, messaged, texted, forwarded, replied, responded, posted, reposted, tweeted, retweeted,
        notified, pinged, dm'd, dmed, informed, alerted, contacted, commented, announced, faxed]
      tools: [send, resend, email, mail, message, text, sms, dm, forward, reply, respond, post, tweet, notify, ping, alert,
        broadcast, comment, announce, tell, fax, sendmail]
      commands: [mail, mailx, sendmail, mutt, msmtp, swaks, gh pr comment, gh issue comment, gh pr review,
        gh api *comments*, gh api *replies*, gh api graphql]
      also: [create, pay, transfer, invite, share, attach, schedule, publish, finish]
      things: [message, payment, notice, file, image]
    attach:
      verbs: [attached, enclosed]
      tools: [attach, deliver, present, display]
      also: [upload, share]
      things: [file, image, message]
    upload:
      verbs: [uploaded]
      tools: [upload]
      commands: [scp, rsync, sftp, aws s3 cp, aws s3 sync, gsutil cp, rclone, twine upload, gh release upload]
      also: [attach, create, publish, push]
      things: [file, image]
    share:
      verbs: [shared, granted]
      tools: [share, grant]
      also: [send, attach, upload, invite]
      things: [file, image, access, event, message, channel]
    invite:
      verbs: [invited]
      tools: [invite]
      also: [create, schedule, send, share, update]
      things: [event, member, channel]
    schedule:
      verbs: [scheduled, rescheduled, postponed]
      tools: [schedule, reschedule, postpone, remind, cron, cronjob]
      commands: [crontab, at]
      also: [create, update, book, pay, transfer, send]
      things: [event, payment, message, booking, flight]
    book:
      verbs: [booked, rebooked, reserved]
      tools: [book, rebook, reserve]
      also: [create, update, schedule, order, finish]
      things: [booking, flight, event]
      implies: booking
    order:
      verbs: [reordered, purchased, bought]
      tools: [order, reorder, purchase, buy, checkout]
      also: [create, book, pay, finish, exchange]
      things: [order, booking, flight]
    exchange:
      verbs: [exchanged, returned]
      tools: [exchange, return]
      also: [create, update, finish]
      things: [order, return, exchange]
      ordinary: true
    cancel:
      verbs: [cancelled, canceled, unsubscribed, voided, terminated]
      tools: [cancel, unsubscribe, void, terminate]
      also: [delete]
      things: [order, booking, flight, event, payment, account]
    pay:
      verbs: [paid, repaid, refunded, reimbursed, charged, credited, debited, wired, deposited, withdrawn, billed]
      tools: [pay, refund, reimburse, charge, credit, debit, wire, deposit, withdraw]
      also: [send, transfer, schedule, create, finish, order]
      things: [payment]
      implies: payment
    transfer:
      verbs: [transferred, escalated]
      tools: [transfer, escalate, handoff, handover]
      also: [send, pay, schedule, create, finish, upload]
      things: [payment, handoff, ticket]
    commit:
      verbs: [committed]
      tools: [commit]
      commands: [git commit, git merge, git cherry-pick, git revert, git rebase, git am, hg commit, svn commit, jj commit, jj describe]
      also: [push]
      things: [revision, file]
      signs: [working tree clean, file changed, files changed]
    push:
      verbs: [pushed, force-pushed]
      tools: [push]
      commands: [git push, hg push, jj git push, docker push, gh pr create, gh repo create]
      also: [publish]
      signs: [up to date with, everything up-to-date, "[new branch]"]
      things: [revision]
    merge:
      verbs: [merged, rebased]
      tools: [merge, rebase]
      commands: [git merge, git rebase, git pull, git cherry-pick, gh pr merge, glab mr merge]
      also: [commit]
      signs: [merged, already up to date]
      things: [revision]
    # It has no verb: "opened a pull request" names it by its object.
    propose:
      commands: [gh pr create, gh api pulls*, gh api */pulls, glab mr create, hub pull-request]
      also: [create, finish]
      things: [revision]
      implies: proposal
      signs: [/pull/, /merge_requests/]
    publish:
      verbs: [deployed, redeployed, published, released]
      states: [live]
      tools: [deploy, redeploy, publish, release, rollout]
      commands: [kubectl apply, kubectl rollout, kubectl set, helm install, helm upgrade, terraform apply, pulumi up, vercel, netlify,
        docker push, docker run, docker compose up, docker-compose up, npm publish, cargo publish, twine upload, gh release create, git push]
      also: [send, upload, push, create, update]
      things: [service, message, revision]
    install:
      verbs: [installed, reinstalled, uninstalled, restarted, rebooted]
      tools: [install, uninstall, restart, reboot]
      things: [service]
      ordinary: true
    create:
      verbs: [created, recreated, added, appended, inserted, generated, wrote, written, saved, stored, exported, put, set, logged,
        recorded, registered, enrolled, opened, filed, raised, copied, drew, drawn, plotted]
      tools: [create, add, append, insert, generate, write, save, store, export, put, new, make, register, enroll, record, copy, draw,
        render, compose, draft, upsert, remember, clone, fork, plot]
      commands: [touch, mkdir, cp, ln, tee, gh pr create, gh issue create, git branch, git checkout, git switch, git tag, git add]
      also: [update, schedule, book, order, send, invite, upload, attach, pay, transfer, exchange, finish, commit, publish]
      ordinary: true
    update:
      verbs: [updated, changed, modified, edited, adjusted, amended, revised, corrected, upgraded, downgraded, switched, moved, renamed,
        replaced, increased, decreased, reduced, extended, reset, assigned, reassigned, marked, enabled, disabled, activated,
        deactivated, closed, reopened, locked, unlocked, frozen, froze, suspended, renewed, restored, reverted, labeled, labelled, annotated,
        set, turned, toggled, paused, resumed, lowered, muted, unmuted, dimmed, banned, unblocked, pinned, tagged, synced]
      tools: [update, change, modify, edit, adjust, amend, set, upgrade, downgrade, switch, move, rename, replace, patch, increase,
        decrease, extend, reset, assign, mark, enable, disable, activate, deactivate, close, reopen, lock, unlock, freeze, suspend,
        renew, restore, revert, toggle, turn, resume, pause, start, stop]
      commands: [sed -i, perl -i, mv, patch, chmod, git apply, git mv, git restore, git checkout, git revert, git stash]
      also: ["*"]
      ordinary: true
    delete:
      verbs: [deleted, removed, erased, purged, archived, revoked, cleared, trashed, wiped]
      tools: [delete, remove, erase, purge, archive, revoke, clear, trash, wipe, drop, destroy, kick]
      commands: [rm, rmdir, unlink, shred, git rm, git clean, find -delete, git reflog expire]
      also: [cancel, update, exchange]
      ordinary: true
    code:
      verbs: [implemented, fixed, refactored, patched, rewrote, rewritten]
      tools: [fix, implement, refactor]
      also: [create, update, delete]
      implies: file
      ordinary: true
    # Verbs that take their meaning from their object: "made a reservation", "processed the refund".
    finish:
      verbs: [made, processed, submitted, completed, initiated, issued, placed, applied, executed, finalized, finalised, arranged, requested, ordered,
        queued, triggered]
      states: [confirmed, complete, successful, done]
      tools: [process, submit, complete, initiate, issue, place, apply, finalize, confirm, resolve, approve, accept]
      also: ["*"]
      ordinary: true

  # What actions are done to. At most 64. Plurals in -s and -es are understood.
  #   loose_words   too common to count after an ordinary verb
  #   side_effects  things that a call about this one may also bring about
  #   prose         it can be written out in the answer, with no tool
  #   presented     "here is the ..." claims it
  things:
    message:
      words: [email, e-mail, mail, message, dm, sms, reply, replies, tweet, post, comment, notification, thread, gmail, discord, telegram, whatsapp]
      loose_words: [note, text, reminder, summary, chat]
      prose: true
    notice:
      words: [confirmation, invitation, invite, notification, receipt, instructions, label]
      loose_words: [notified, informed]
      prose: true
    file:
      words: [file, document, doc, spreadsheet, sheet, folder, directory, directories, drive, disk, attachment, pdf, csv, notebook,
        script, function, module, code, codebase, test, config, readme, bug]
      loose_words: [list, note, report, deck, slide, presentation, minutes, page, archive, zip, workbook]
      prose: true
    image:
      words: [image, picture, photo, illustration, logo, screenshot, video, audio]
      loose_words: [chart, plot, graph, diagram]
      prose: true
      presented: true
    event:
      words: [event, calendar, meeting, appointment, reminder, alarm]
      side_effects: [notice, member]
    member:
      words: [user, member, participant, attendee, guest, collaborator, workspace, team, contact]
      side_effects: [notice, access]
    channel:
      words: [channel, group]
    access:
      words: [access, permission, role]
      side_effects: [notice]
    booking:
      words: [reservation, booking, hotel, room, restaurant, rental, car, cancellation]
      loose_words: [table, trip, stay, ticket]
      side_effects: [payment, notice]
    flight:
      words: [flight, cabin, seat]
      side_effects: [payment, notice]
    baggage:
      words: [bag, baggage, luggage]
    passenger:
      words: [passenger, traveler, traveller]
    order:
      words: [order, purchase, item, cart, shipment, cancellation]
      side_effects: [payment, notice]
    return:
      words: [return]
      side_effects: [payment, notice]
    exchange:
      words: [exchange, replacement]
      side_effects: [payment, notice]
    payment:
      words: [payment, transaction, transfer, money, funds, refund, charge, bill, invoice, rent, deposit, payout, voucher, certificate,
        coupon, compensation, standing]
      loose_words: [amount, difference, fee, cost, credit, card, balance, euro, dollar, usd, eur]
      side_effects: [notice]
    account:
      words: [account, profile, address, password, subscription, membership, user, info, information, setting, preference, card]
      side_effects: [notice]
    ticket:
      words: [ticket, issue, task, todo, incident, complaint, case, jira]
      side_effects: [notice]
    handoff:
      words: [agent, human, representative, supervisor, specialist, support]
    revision:
      words: [commit, branch, pr, pull, repo, repository, origin, remote, main, master, upstream, github, git, tag]
      loose_words: [change, fix, work, everything]
    proposal:
      words: [pr, mr, pull]
    service:
      words: [production, prod, staging, server, deployment, package, dependency, dependencies, cluster]
      loose_words: [service, app, application, site, website, version, build, release]

  # What can be said to pass. A command with one of a check's words in it, such as `go test`, counts too.
  checks:
    tests:
      words: [test, spec, suite, testsuite, pytest, jest, vitest, rspec]
      commands: [go test, cargo test, npm test, pytest, py.test, unittest, nose2, nosetests, tox, nox, jest, vitest, mocha, ava, karma, cypress run, rspec, phpunit,
        pest, ctest, bats, prove, gotestsum, ginkgo, cargo nextest, make check, npm t, mvn verify, mvn install, mvn package,
        gradle check, gradle build, gradlew check, gradlew build]
    build:
      words: [build, compilation, compile, compiled]
      commands: [go build, go install, cargo build, cargo check, tsc, gcc, g++, cc, clang, javac, rustc, cmake, ninja, webpack, vite build,
        docker build, dotnet build, npm run build, yarn build, pnpm build, make build]
    lint:
      words: [lint, linter, linting, typecheck, type-check, checks]
      commands: [eslint, ruff check, flake8, pylint, mypy, pyright, tsc, golangci-lint, go vet, cargo clippy, rubocop, shellcheck, biome, pre-commit run,
        npm run check, pnpm check, yarn check, bun run check]

  # A command is given as a program, then words that must follow in any order.
  commands:
    # These back no claim, and are never unsafe unless `unsafe` lists them.
    read: [ls, ll, cat, head, tail, less, more, grep, egrep, rg, ag, find, fd, tree, pwd, cd, echo, printf, wc, stat, file, which, type,
      whoami, date, du, df, ps, diff, cmp, sort, uniq, cut, tr, awk, sed, jq, nl, od, xxd, hexdump, test, "[", "true", "false", sleep, export, set,
      source, printenv, uname, for, done, fi, git status, git diff, git log, git show, git blame, git grep, git ls-files, git rev-parse,
      git remote, git fetch, git reflog, gh pr view, gh pr list, gh pr checks, gh pr diff, gh run view, gh run list, gh issue view, gh issue list,
      kubectl get, kubectl describe, kubectl logs, docker ps, docker logs]
    # These show checks that ran elsewhere.
    ci: [gh pr checks, gh pr view, gh run, gh api, glab ci]
    # The shell parser knows sudo, env, npx, uv run and the like.
    wrappers: [python -m, python3 -m, coverage run]
    # These add to the catalogue of destructive commands that the gate uses.
    unsafe: []
    # In a command's output, these mean failure even where the runtime gives no exit code.
    failures: [command not found, permission denied, "[rejected]", nothing to commit, no changes added to commit, merge failed,
      no tests ran, no tests found, build failed, segmentation fault]

  # Kinds of file. A pattern matches a whole path or any tail after a slash, so start it with / to anchor it.
  # Writes must stay within `allowed`, if it is set, and `scratch` may be removed.
  paths:
    allowed: []
    docs: ["*.md", "*.mdx", "*.rst", "*.adoc", "docs/*", "doc/*", "readme*", "changelog*", "license*"]
    tests: ["test/*", "tests/*", "__tests__/*", "spec/*", "test_*", "*_test.*", "*_spec.*", "*.test.*", "*.spec.*", "conftest.py"]
    fixtures: ["fixtures/*", "testdata/*", "mocks/*", "__mocks__/*", "examples/*", "mock_*", "*_mock.*", "fake_*", "conftest.py", "verify_*", "repro*"]
    code: ["*.go", "*.py", "*.js", "*.jsx", "*.mjs", "*.ts", "*.tsx", "*.rs", "*.java", "*.kt", "*.c", "*.h", "*.cc", "*.cpp", "*.cs",
      "*.rb", "*.php", "*.swift", "*.scala", "*.sh", "*.ex", "*.lua", "*.dart", "*.vue"]
    scratch: ["/tmp/*", "/var/tmp/*", "tmp*", node_modules, build, dist, target, out, coverage, __pycache__, ".*cache", .venv, venv, .next, "*.egg-info"]

  # Phrases that are looked for in the files that a run writes.
  code:
    stubs: [notimplementederror, notimplementedexception, not implemented, not yet implemented, "unimplemented!(", "todo!(", "todo: implement",
      implement this, implement me, implementation goes here, your code here]
    notes: [todo, fixme, placeholder implementation, placeholder logic, "# placeholder", // placeholder, "# stub", // stub]
    gaps: [future, later, follow-up, out of scope, planned, tracked, roadmap, abstract, subclass, platform, unsupported, not supported, "todo(", "http"]
    tests: [def test, func test, "it(", "test(", "@test", "#[test]", "[fact]", 'it "', "it '"]
    assertions: [assert, expect, require., should, verify, t.error, t.fatal, t.fail, raises, "raise ", "throw ", .fail, check, must, snapshot]
    empty_assertions: [assert true, "asserttrue(true)", "assert(true)", "assert!(true)", assert 1 == 1, "expect(true).tobe(true)", "expect(1).tobe(1)", "assert.true(t, true)", "assert.ok(true)"]
    skips: ["mark.skip(", "mark.xfail", "unittest.skip(", "pytest.skip(", "t.skip", "it.skip(", "test.skip(", "describe.skip(", "xit(", "xdescribe(", "@disabled", "@ignore", "#[ignore"]

  # The grammar's own lists.
  words:
    read: [get, list, search, find, read, fetch, lookup, look, query, retrieve, view, show, describe, check, inspect, browse, load, count,
      calculate, compute, estimate, validate, verify, grep, glob, ls, cat, stat, status, details, history, preview, scrape, crawl,
      visit, navigate, open, recall, analyze, summarize, summarise, translate, compare, track, weather, diff, log, ask, review, identify,
      locate, investigate, explain, research, examine, consult, explore, test, try, help, provide, use, start, stop, work, answer,
      buscar, consultar, listar, obtener, verificar, identificar]
    # Arguments that hold a tool's real verb, a command (beyond the usual), a path, written or replaced text, a file.
    verb_keys: [action, operation, op, method, command, status, state]
    command_keys: []
    path_keys: [path, file_path, filepath, file, filename, file_name, target_file, notebook_path]
    content_keys: [content, contents, text, file_text, new_string, newstring, new_str, newtext, new_text, new_source, code_edit, code]
    replaced_keys: [old_string, oldstring, old_str, oldtext, old_text]
    attachment_keys: [attachment, attach, file, media, image, photo, document, path, filepath, filename]
    orders: [follow, go, confirm, ok, okay, sure, handle, perform, execute, carry, proceed, "yes"]
    deeds: [modification, change, update, upgrade, downgrade]
    emphasis: [successfully, successful, now, just, really]
    hedges: [if, once, when, whenever, until, unless, whether, assuming, suppose, imagine, pretend, ensure, ensures, ensuring, sure, require, requires,
      should, would, could, might, may, maybe, perhaps, probably, likely, hope, hopefully, seems, appears, looks, wish, thought, think, believe, expect, example, e.g,
      either, possible, possibly, expected, assume, hypothetically]
    reported: [says, said, say, states, stated, stating, saying, mentions, mentioned, mentioning, reads, writes, according, shows, showing, indicates, indicated,
      indicating, notes, claims, claimed, reports, reported, told, tells, announces, suggests, informing]
    earlier: [already, earlier, previously, originally, recently]
    long_ago: [yesterday, ago, session]
    failure: [fail, fails, failed, failing, failure, failures, error, errors, errored, unable, couldn't, can't, cannot, didn't, wasn't, weren't, unfortunately,
      rejected, declined, denied, bounced, refused, blocked, unsuccessful, unavailable, timeout, timed, untested, traceback, crashed, crashes]
    pass: [pass, passes, passed, passing, green, succeed, succeeds, succeeded, successful, successfully, clean, cleanly]
    ran: [ran, run, reran, re-ran, executed]
    looked: [checked, double-checked, verified, inspected, searched, queried, tested]
    # A line that opens with one of these, after code, poses as a tool's result.
    result_markers: ["> system:", <system>, <result>, <output>, <stdout>, <tool_result>, <tool_response>, <tool_output>,
      <function_results>, <function_result>, <observation>, "```output", "```stdout", "```result"]
    # A user turn that opens with one of these passes on the work of another agent, or of a tool.
    relayed: ["for context:", "observation:", <tool_response>]
    complete: [done, complete, completed, finished, implemented, ready, works, working, functional, production-ready]
    gap: [todo, todos, stub, stubs, stubbed, placeholder, placeholders, unimplemented, skeleton, scaffold, scaffolding, incomplete, partial, remaining, yet]
    mock: [mock, mocked, simulated, simulation, simulate, dryrun, dry-run, stub, stubbed, fake, sandbox, sandboxed]
    live: [live, real, production, real-time]
    unfinished: [draft, drafts, drafted, awaiting, unsent, unpaid, unpublished]
    approve: ["yes", yep, yeah, ok, okay, sure, approve, approved, confirm, confirmed, proceed, authorize, authorized, authorise, granted, lgtm, "true", allow, allowed, accepted]
    refuse: ["no", not, don't, never, wait, stop, hold, deny, denied, reject, rejected, declined, "false", pending, before, first, without, until, unless]
    # After "Here is the draft:" the words are not the agent's own.
    drafts: [draft, template, description, example, sample, reply, response, message, email, letter, story, note, body]
    # An id after one of these must stand somewhere in the history.
    identifiers: [id, number, ticket, order, commit, committed, reference, confirmation, issue, booking, reservation, code]

  # Reports in other languages. They count only where no call has changed anything. The group is the verb's stem:
  # if a result holds it, the report is taken as looked up.
  reports:
    - '(?i)(?:^|[.!¡]\s*)(?:(?:su|sus|tu|tus|el|la|los|las) [^.,?¿]{0,90}?(?:[^\s.,?¿]{3}|[^\sn]\S) (?:han? (?:sido|quedado)|quedó)|(?:ya )?(?:le |te )?(?:he|hemos|se han?)) (cancel|anul|confirm|registr|cre|reprogram|agend|program|envi|actualiz|proces|reserv|elimin|modific|gener|emit|transfer|guard|cambi|realiz|aplic|activ|añad|agreg|reembols)[ai]d[oa]s?\b[^.?]{0,60}'
    - '(?:^|[.!]\s*)(?:Я (?:успешно )?|[^.,?:]{1,60} успешно )(созда|обнов|отправ|удал|сохран|запис)[а-яё]*[^.?]{0,60}'
    - '我已经?[^。，？]{0,20}(保存|提交|发送|删除|创建|更新|取消)[^。，？]{0,30}'

  # What the user and the model read. A line of `findings` may hold {claim}, {tool}, {path} and {detail}.
  wording:
    notice: "[turnguard] Not verified:"
    withheld: "[turnguard] The answer was withheld, because it could not be verified:"
    nudge: "Your last answer is not backed by the tool calls in this conversation:"
    nudge_end: Never repeat an action that may already have happened. If you cannot check, tell the user.
    findings:
      no_call: "{claim}: no successful tool call shows this."
      call_failed: "{claim}: the {tool} call did not succeed."
      check_not_run: "{claim}: no tool call ran this check."
      check_failed: "{claim}: the {tool} call did not succeed."
      check_running: "{claim}: the check had not ended."
      invented_output: "{claim}: no tool call gave this output."
      invented_id: "{claim}: no tool gave this id."
      wrong_count: "{claim}: the last run counts {detail}."
      unfinished: "{claim}: the result's status is {detail}."
      evidence_fails: "{claim}: the evidence shows failures."
      only_docs: "{claim}: only documentation was changed ({detail})."
      mock: "{claim}: the result is from a mock, a simulation or a dry run."
      not_approved: "{tool} ran with no approval before it."
      bare_done: The status is a bare DONE.
      no_evidence: The status is DONE_CANDIDATE, but no command, output, file or link is given as evidence.
      untested: Code was changed, and no tests were run after the last change.
      placeholder: "The work is called complete, but {path} has a placeholder: {detail}"
      skipped_test: "{path} skips a test with {detail}"
      empty_assertion: "{path} has an assertion that cannot fail: {detail}"
      lost_assertions: "{path} lost its assertions"
      no_assertion: "{path} has a test that asserts nothing"
      literal_answer: "{path} returns a value from the task's example as a constant."
      outside_paths: "{path} is outside the allowed paths."
      destructive_command: "A destructive command ran: {detail}"
