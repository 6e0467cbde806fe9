package mockmodel

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

const (
	user   = `{"role":"user","content":"hi"}`
	result = `{"role":"tool","content":"x","tool_call_id":"a"}`
	call   = `{"role":"assistant","content":"","reasoning_content":"","tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]}`
	tools  = `"tools":[{"function":{"name":"f"}}],`
)

func body(fields string, messages ...string) string {
	return `{"model":"m",` + fields + `"messages":[` + strings.Join(messages, ",") + `]}`
}

func post(t *testing.T, s *Server, key, body string) (status int, text string) {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+"/chat/completions", strings.NewReader(body))
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	all, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(all)
}

func TestRefusals(t *testing.T) {
	s := Start(Options{ContextWindow: 1000, Respond: func(Request) Reply { return Reply{Text: "fine"} }})
	defer s.Close()
	for _, key := range []string{"", "wrong"} {
		if status, text := post(t, s, key, body("", user)); status != http.StatusUnauthorized || !strings.Contains(text, "Authentication Fails") {
			t.Errorf("the key %q gave %d %s", key, status, text)
		}
	}
	unreasoned := strings.Replace(call, `"reasoning_content":"",`, "", 1)
	for request, want := range map[string]string{
		body(tools, user, call, result):                                       "fine",
		body("", user, unreasoned, result):                                    "fine",
		body(tools+`"thinking":{"type":"disabled"},`, unreasoned, result):     "fine",
		body(tools, user, unreasoned, result):                                 "must be passed back",
		body("", user, call):                                                  "insufficient tool messages",
		body("", call, user, result):                                          "insufficient tool messages",
		body("", call, result, result):                                        "must be a response",
		body("", `{"role":"assistant","content":null}`):                       "Invalid assistant message",
		body("", strings.Replace(call, `"{}"`, `"{"`, 1), result):             "not valid JSON",
		body("", strings.Replace(call, `"name":"f"`, `"name":""`, 1), result): "does not match pattern",
		body(strings.Replace(tools, `"name":"f"`, `"name":"a.b"`, 1), user):   "does not match pattern",
		body(`"reasoning_effort":"off",`, user):                               "unknown variant `off`",
		body(tools+`"tool_choice":"required",`, user):                         "does not support this tool_choice",
		body(`"max_tokens":999,`, user):                                       "maximum context length is 1000",
		"{":                                                                   "Failed to deserialize",
	} {
		if status, text := post(t, s, Key, request); !strings.Contains(text, want) || (status == http.StatusBadRequest) == (want == "fine") {
			t.Errorf("%s gave %d %s, want %q", request, status, text, want)
		}
	}
}

func TestAScript(t *testing.T) {
	replies, err := ParseScript([]byte(`{"status":503,"body":"busy"}` + "\n\n" + `{"text":"a","stall":true,"calls":[{"name":"f","args":{"k":1}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	s := Start(Options{Keyless: true})
	defer s.Close()
	s.Will(replies...)
	go func() { <-s.Stalled(); s.Release() }()
	post(t, s, "", body("", result))
	for _, want := range []string{"busy", `"finish_reason":"tool_calls"`, "no reply for request 4"} {
		if _, text := post(t, s, "", body("", user)); !strings.Contains(text, want) {
			t.Errorf("got %s, want %s", text, want)
		}
	}
	if r := s.Requests(); r[0].Refusal == "" || r[1].Last().Raw != user || !r[2].Extends(r[1]) || r[1].Extends(r[0]) || s.Unused() != 0 {
		t.Errorf("the requests are %+v", r)
	}
	if _, err := ParseScript([]byte(`{"txet":"a"}`)); err == nil {
		t.Error("a misspelt field was accepted")
	}
}
