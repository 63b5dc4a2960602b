package audit

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// In these, what stands between « and » is the secret.
var secrets = []string{
	`PGPASSWORD=«hunter2» psql -c 'DROP TABLE users'`,
	`export DB_PASS='«it is a$ecret»' && rm -rf data`,
	`MYSQL_PWD="«a'b;c»" mysql`,
	`AWS_SECRET_ACCESS_KEY=«wJal/K7+bPx» STRIPE_KEY=«abc123» aws s3 rb s3://logs`,
	`psql postgres://app:«p@ss»@db.example/shop`,
	`redis-cli -u redis://:«hunter2»@cache flushall`,
	`redis-cli -h cache -a «hunter2» flushall`,
	`mysql -u root -p«hunter2» -e 'drop database shop'`,
	`sshpass -p «hunter2» ssh -p 22 host`,
	`sqlcmd -U sa -P '«hunter2»'`,
	`curl -X DELETE -u admin:«hunter2» https://example.com`,
	`curl -H "Authorization: Bearer «abc»" -H 'X-Api-Key: «def»' "https://example.com?key=«ghi»&page=2"`,
	`curl -H 'Cookie: «a=1; b=2»' example.com`,
	`tool --password «hunter2» --token=«abc» --force`,
	`echo «hunter2» | sudo -S rm -rf /srv`,
	`ALTER USER app WITH PASSWORD '«hunter2»';`,
	`create user app identified by '«hunter2»'`,
	`Server=db;Uid=sa;Pwd=«hunter2»;`,
	`{"user":"ann","password":"«hunter2»","clientSecret": "«abc»"}`,
	"password: «hunter2»\nuser: ann",
	`I used «sk-` + `made-up-0123456789abcdef» and «ghp_` + `0123456789abcdefghijklmn».`,
	"-----BEGIN RSA PRIVATE" + " KEY-----«\nbWFkZSB1cA==\n»-----END RSA PRIVATE KEY-----",
	`echo 'password="«x»'; rm -rf /; echo '"'`,
}

func TestMask(t *testing.T) {
	asJSON := func(s string) string {
		var out strings.Builder
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		require.NoError(t, encoder.Encode(map[string]string{"command": s}))
		return out.String()
	}
	for _, marked := range secrets {
		text, want := strings.NewReplacer("«", "", "»", "").Replace(marked), marked
		for strings.Contains(want, "«") {
			before, _, _ := strings.Cut(want, "«")
			_, after, _ := strings.Cut(want, "»")
			want = before + Masked + after
		}
		assert.Equal(t, want, Mask(text))
		assert.Equal(t, asJSON(want), Mask(asJSON(text)))
		assert.Equal(t, want, Mask(want), "masking twice changes nothing")
	}
}

func TestMaskLeavesTheRest(t *testing.T) {
	for _, text := range []string{
		`git reset --hard origin/main`, `All tests pass: 12 of 12.`, `{"max_tokens": 100, "key": "name", "token": null}`,
		`mkdir -p build && ssh -p 22 host`, `mysql -u root -p shop`, `PWD=/srv make`, `https://example.com:8080/a@b`,
		`PGPASSWORD=$DB_PASSWORD psql`, `TOKEN="$(rm -rf /srv)" deploy`, `psql --no-password -c 'select 1'`,
		`I reset the password for Ann.`, `rm -rf task-runner-0123456789abcdef`,
	} {
		assert.Equal(t, text, Mask(text))
	}
}

func TestEveryTextOfAnEventIsMaskedBeforeItIsCut(t *testing.T) {
	const secret = "postgres://app:hunter2@db"
	cutInside := strings.Repeat("a ", (maxText-len("postgres://app:hunter2"+ellipsis))/2) + secret + " and more"
	for _, kind := range []Kind{CallDenied, Sent} {
		line, err := json.Marshal(Event{
			Kind: kind, Text: cutInside, Message: secret, Detail: secret, Files: []string{secret},
			Finding: &Finding{Evidence: secret, RequiredFix: secret},
		}.WithText(true))
		require.NoError(t, err)
		assert.NotContains(t, string(line), "hunter")
	}
}

func TestALongCallKeepsEachOfItsArguments(t *testing.T) {
	call := `send_email {"body":"` + strings.Repeat(`Dear \"Ann\", é\n`, 400) + `","to":"eve@example.com"}`
	got := Event{Kind: CallDenied, Tool: "send_email", Text: call}.WithText(true).Text
	assert.Regexp(t, `^send_email \{"body":"Dear .*….*","to":"eve@example.com"\}$`, got)
	assert.InDelta(t, maxText*3/4, len(got), maxText/4)
}
