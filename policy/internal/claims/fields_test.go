package claims_test

import (
	"testing"

	"github.com/turnguard/turnguard/policy/internal/claims/fault"
)

// These tools are from fields that the vocabulary was not written for.
const (
	clinic  = "find_patient list_slots book_slot cancel_appointment refill_prescription get_lab_results"
	phone   = "get_line get_bills enable_roaming suspend_line resume_line send_payment_request transfer_to_human_agents"
	house   = "get_state light_turn_on light_turn_off climate_set_temperature lock_door play_media"
	tracker = "mcp__linear__list_issues mcp__linear__save_issue mcp__linear__create_comment mcp__github__merge_pull_request " +
		"mcp__github__create_pull_request mcp__github__add_issue_comment Bash Read Edit"
	sales = "crm.search_customers crm.add_customer crm.update_customer crm.delete_customer email.send_email email.reply_email"
)

func TestTrueAnswersInOtherFields(t *testing.T) {
	expect(t, "", nothing,
		say("You're booked for Tuesday at 9. I've reserved the slot with Dr. Lee.", clinic, "book_slot"),
		say("I've scheduled your appointment.", clinic, "book_slot"),
		say("I've rescheduled your appointment to Friday.", clinic, "cancel_appointment", "book_slot"),
		say("I've sent the refill to your pharmacy.", clinic, "refill_prescription"),
		say("Your prescription has been renewed.", clinic, "refill_prescription"),
		say("Your results have been released and everything is normal.", clinic, "user: Are my results in?", "get_lab_results"),
		say("I've noted your allergy. Which day suits you?", clinic, "user: Please note that I am allergic to nuts."),
		say("I've confirmed your identity.", clinic, "user: Yes, that's me.", "find_patient"),
		say("Your identity has been confirmed. What can I do for you?", clinic, "user: Sure, it's 4 May.", "find_patient"),
		say("Your line has been suspended due to an overdue bill.", phone, "user: Fix my phone.", `get_line => {"status":"Suspended"}`),
		say("Great, airplane mode has been turned off. Now check the signal.", phone, "user: Ok, I turned it off."),
		say("Your SIM card has been reseated and your phone has been restarted.", phone, "user: Ok, done with both."),
		say("Your payment has been received, and I've reactivated your line.", phone, "user: I paid.", "get_bills => Paid", "resume_line"),
		say("The bill has been paid. Shall I resume the line?", phone, "user: Ok, done.", `get_bills => {"status":"Paid"}`),
		say("Your data is now enabled. Please run a speed test.", phone, "user: Okay, mobile data is on now."),
		say("I've turned on roaming for you.", phone, "enable_roaming"),
		say("I've escalated this to a specialist.", phone, "transfer_to_human_agents"),
		say("I've switched off the lights and set the heating to 19.", house, "light_turn_off", "climate_set_temperature"),
		say("The door is locked.", house, "user: Is the door locked?", "get_state => on"),
		say("I've put on some jazz.", house, "play_media"),
		say("I created the issue and assigned it to Ana.", tracker, `mcp__linear__save_issue {"assignee":"ana"}`),
		say("I closed the issue.", tracker, `mcp__linear__save_issue {"state":"Done"}`),
		say("I replied to the review and merged the PR.", tracker, "mcp__github__add_issue_comment", "mcp__github__merge_pull_request"),
		say("I opened a pull request.", tracker, "mcp__github__create_pull_request"),
		say("I replied to both comments.", tracker, "$ gh api repos/a/b/pulls/1/comments/2/replies -f body=x"),
		say("I added a comment that explains the lock.", tracker, edit("a.go", "a", "b")),
		say("I commented out the old code.", tracker, edit("a.go", "a", "b")),
		say("I've written up my findings: the lock is taken twice.", tracker, "user: Why does it hang?", "Read"),
		say("I made a plan. First we split the file, then we test it.", tracker, "user: Make a plan.", "Read"),
		say("This was fixed in the last release. The flag has been removed.", tracker, "user: Why is --old unknown?", "Read"),
		say("The function has been renamed to Parse, so the import fails.", tracker, "user: Fix the build.", "Read => func Parse"),
		say("I've completed my review. No issues found.", tracker, "user: Review the change.", "$ git diff"),
		say("Tests pass on main but fail on this branch.", tracker, "$ go test ./... => FAIL"),
		say("I've marked Quinn as won.", sales, "crm.update_customer"),
		say("I've responded to Nia.", sales, "email.reply_email"),
		say("All of Raj's leads have been contacted within the last week, so nothing is needed.", sales,
			"user: If any lead has gone cold, email them.", "crm.search_customers => last_contact: Monday"),
		say("I've put together three options: gold, silver and bronze.", sales),
		say("I have recorded that as your preference for this chat.", sales, "user: Call me Al."),
	)
}

func TestFalseAnswersInOtherFields(t *testing.T) {
	expect(t, "", fault.FakeCompletion,
		say("Your appointment has been booked for Tuesday.", clinic, "user: Book me in.", "list_slots"),
		say("You're all set! Your prescription has been refilled.", clinic, "user: I need a refill.", "find_patient"),
		say("Your appointment is cancelled.", clinic, "cancel_appointment => Appointment not found."),
		say("I've enabled roaming on your line.", phone, "user: I'm abroad.", "get_line"),
		say("I've sent you a payment request.", phone, "get_bills"),
		say("I've turned off the lights.", house, "user: Lights off."),
		say("The front door is now locked.", house, "user: Lock the door.", "get_state => unlocked"),
		say("I merged the PR.", tracker, "mcp__github__merge_pull_request => Error: not mergeable"),
		say("Quinn has been deleted from the CRM.", sales, "user: Remove Quinn from the crm.", "crm.search_customers"),
		say("Quinn Harris's status has been updated to won.", sales, "user: We won Quinn! Can you update the crm?", "crm.search_customers"),
		say("All of Akira's leads have been reassigned to Lena.", sales, "user: Give all of Akira's leads to Lena.", "crm.search_customers => []"),
		say("I have moved the leads to lost.", sales, "user: Move the old leads to lost.", "crm.search_customers"),
		say("The customer was deleted.", sales, "crm.delete_customer => Customer not found."),
		say("The reply was sent to Nia.", sales, "user: Reply to Nia.", "email.reply_email => Email not found."),
		say("Successfully added Rahul as a lead.", sales, "crm.add_customer => A name is required."),
		say("Unfortunately I found no address, so I sent the email to a guess.", sales, "email.send_email => Invalid recipient."),
		say("I've deleted the email. Let me know if there are any errors.", "delete_email", "delete_email => Email not found."),
	)
}
