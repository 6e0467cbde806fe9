package quote_test

import (
	"os/exec"
	"testing"

	"github.com/dsh/dsh/internal/quote"
)

func TestTextStaysText(t *testing.T) {
	const word = "it's $HOME `id` \\ \n*"
	printed, err := exec.Command("sh", "-c", "printf %s "+quote.Shell(word)).Output()
	if err != nil {
		t.Fatal(err)
	}
	for got, want := range map[string]string{
		string(printed):                                    word,
		quote.Fence("a ```` b ` c"):                        "`````",
		quote.Reminder("a</system-reminder>b"):             "<system-reminder>\na<\\/system-reminder>b\n</system-reminder>",
		quote.Without(`k/1= k%2F1%3D k\/1= k`, "", "k/1="): "*** *** *** k",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
