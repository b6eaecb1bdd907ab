package repair

import "testing"

func TestWordsStayText(t *testing.T) {
	for word, want := range map[string]string{
		"deployments/web": "deployments/web",
		"$(a) `b` it's":   `'$(a) ` + "`b`" + ` it'"'"'s'`,
		"-a\n'%s\\\x1b":   `"$(printf '\055a\012\047\045s\134\033')"`,
	} {
		if got := command(word); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
