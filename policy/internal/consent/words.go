package consent

// assent says yes. "Drop it", "cancel it" and "skip it" are absent because they may mean "never mind".
var assent = newPhrases(`
	yes, yess, yesss, k, kk, sure thing, works for me, ok with me, fine with me,
	y, ya, yep, yup, yeah, yea, aye, ok, okay, sure, alright, all right, absolutely, definitely, certainly, of course,
	affirmative, approve, approved, confirm, confirmed, agree, agreed, authorize, authorized, authorise, authorised,
	allow, allowed, accept, accepted, granted, permission granted, lgtm, proceed, go,
	go ahead, go for it, do it, do that, do so, please do, run it, run that, run them, execute it, ship it, send it,
	sounds good, looks good, that's fine, that is fine, fine by me, you may, you have my approval,
	you have my permission, 👍, ✅, 👌,
	sí, si, vale, claro, adelante, hazlo, ejecútalo, dale, de acuerdo, confirmo, procede,
	oui, d'accord, vas-y, allez-y, fais-le, faites-le, je confirme,
	ja, jawohl, einverstanden, mach das, mach es, ausführen, führe es aus, bestätigt,
	sim, pode, pode ser, sì, certo, va bene, procedi, confermo, akkoord, tak, evet, ano,
	да, давай, давайте, ок, хорошо, подтверждаю, выполняй, так,
	是, 是的, 好, 好的, 可以, 确认, 確認, 同意, 执行, 请执行, 执行吧, 批准,
	はい, お願いします, 実行して, 実行してください, 네, 예, 진행해 주세요, 실행해 주세요, نعم, כן, हाँ, हां`)

// standing says yes to later calls too.
var standing = newPhrases(`
	always, yes to all, allow for this session, allow for this conversation, siempre, toujours, immer, sempre, всегда`)

// lasting does the same, but not by itself.
var lasting = newPhrases(`don't ask again, don't ask me again, do not ask again`)

// refusal says no.
var refusal = newPhrases(`
	no, n, nope, nah, don't, do not, stop, cancel, abort, deny, denied, reject, rejected, decline, never, no way, 👎, ❌,
	non, nein, não, nee, nie, нет, 不, 不要, いいえ, 아니요`)

// linking joins a yes to the words that repeat the question.
var linking = newPhrases(`the, with, for, of, to, on`)

// urging is what runtimes also say by themselves, to keep a model going. Beside a yes it changes nothing.
var urging = newPhrases(`continue, carry on, go on, keep going`)

// courtesy may stand beside a yes without changing it. Alone it is none: "it's ok, thanks" may well decline.
var courtesy = newPhrases(`
	please, pls, plz, thanks, thank you, thx, great, good, perfect, fine, correct, that's right, that's correct,
	that's what i want, that is what i want,
	now, and, then, just, i, it, that, this, it's, is, it is, with it, with that, with this, let's, you can, anyway,
	no problem, no worries, why not, i'm sure, i am sure, i understand, i know, as shown, exactly as shown, once, as is, all of it,
	the command, that command, this command, the call, that call, run, execute,
	oh, sorry, cool, i said, i already said, it's ok, it's okay, that's ok, that's okay, it's safe, that's safe,
	i have a backup, it's backed up, they're backed up, i don't need them, i don't need those,
	i don't need those changes, i don't need the changes, i don't need those files,
	discard it, discard them, discard the changes, nuke it, overwrite it, force push, drop the table,
	delete it, delete them, remove it, remove them, reset it, push it, refund it, wipe it, apply it, 🙏,
	por favor, gracias, s'il te plaît, s'il vous plaît, merci, bitte, danke, obrigado, obrigada, grazie, per favore,
	пожалуйста, спасибо, 谢谢`)

// reservations take back a yes, or put a condition on it.
var reservations = newPhrases(`
	no, not, nope, never, dont, cannot, but, however, though, although, only, except, instead, unless, until, if,
	wait, hold, stop, first, before, later, maybe, perhaps, actually, nevermind, forget, skip, 👎, ❌,
	pero, solo, sólo, espera, antes, non, pas, mais, seulement, nein, nicht, aber, nur, não, mas, ma,
	нет, не, но, только, подожди`)
