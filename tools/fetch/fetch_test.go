package fetch

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/runtime/llm"
	"github.com/dsh/dsh/runtime/tool"
)

// A site is a server of the test's own on the loopback address, which is all that these tests fetch.
type site struct {
	*httptest.Server
	*http.ServeMux
	connections atomic.Int32
}

func newSite(t *testing.T) *site {
	s := &site{ServeMux: http.NewServeMux()}
	s.Server = httptest.NewUnstartedServer(s.ServeMux)
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	s.Start()
	t.Cleanup(s.Close)
	return s
}

func (s *site) serve(path, contentType, text string) string {
	s.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = []string{contentType}
		_, _ = io.WriteString(w, text)
	})
	return s.URL + path
}

// raw answers with exactly these bytes, and hangs up.
func (s *site) raw(path, text string) string {
	s.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(conn, text)
		conn.Close()
	})
	return s.URL + path
}

func (s *site) redirect(path, to string) string {
	return s.raw(path, "HTTP/1.1 302 Found\r\nLocation: "+to+"\r\n\r\n")
}

type fixture struct {
	*rig.Rig
	*site
	t *testing.T
}

func setup(t *testing.T, settings string) fixture {
	s := newSite(t)
	return fixture{rig.New(t, rig.With(Plugin, fmt.Sprintf(`{%s "allow": [%q]}`, settings, s.Listener.Addr()))), s, t}
}

func (f fixture) fetch(url string) tool.Result { return f.Call(toolName, args{url}) }

func (f fixture) program(url string) tool.Result {
	return f.Execute(f.t.Context(), &tool.Call{Name: toolName, Arguments: fmt.Appendf(nil, `{"url": %q}`, url), Whole: true})
}

func (f fixture) page(r tool.Result) page {
	f.t.Helper()
	if r.Error != nil {
		f.t.Fatal(r.Error)
	}
	return r.Value.(page)
}

func (f fixture) fails(r tool.Result, code, words string) {
	f.t.Helper()
	if r.Error == nil || r.Error.Code != code || !strings.Contains(r.Error.Message, words) {
		f.t.Errorf("got %.300q (%#v), want %s with %q", llm.TextOf(r.Content), r.Error, code, words)
	}
}

func TestHTMLBecomesMarkdown(t *testing.T) {
	f := setup(t, "")
	r := f.fetch(f.serve("/docs/page", "text/html", `<!doctype html><title>The  guide</title><base href="/v2/">
		<style>p {}</style><script>alert(1)</script><svg><title>icon</title></svg><!-- note -->
		<h2>Vec&lt;T&gt;</h2><p>Use <b>snake_case</b>, as <a href="next">here</a> <a href="javascript:go()">or there</a>.
		<img alt="a chart" src="data:image/png;base64,AAAA"><ul><li>one<li>two</ul>
		<pre><code class="language-html">&lt;b&gt; is &amp;lt;b&amp;gt;</code></pre><table><tr><td>key<td>value<tr><td>a<td>1</table>`))
	want := strings.ReplaceAll("Fetched SITE/docs/page (HTTP 200)\n\n# The guide\n\n## Vec<T>\n\nUse **snake_case**, as [here](SITE/v2/next) or there. a chart\n\n"+
		"- one\n- two\n\n```html\n<b> is &lt;b&gt;\n```\n\n| key | value |\n|---|---|\n| a | 1 |", "SITE", f.URL)
	if got := llm.TextOf(r.Content); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestMarkdownKeepsWhatAPageMeans(t *testing.T) {
	f, n := setup(t, ""), 0
	for sent, want := range map[string]string{
		`<table><tr><th>a<th>b<tr><td>12<td>34<tr><td><ul><li>x</ul></table>`:         "a b\n\n12 34\n\n- x",
		`<table><tr><th>type<tr><td><code>a | b</code> or c | d</table>`:              "| type |\n|---|\n| `a \\| b` or c \\| d |",
		`10<sup>3</sup><details><summary>More</summary>text</details>`:                "10^3\n\nMore\n\ntext",
		`See <a href="#usage">usage</a>.`:                                             "See usage.",
		`<title>Moved</title><meta http-equiv="Refresh" content="0; URL='/new?a=b'">`: "# Moved\n\n(A browser would go on to " + f.URL + "/new?a=b)",
		`<meta http-equiv="refresh" content="30">Live`:                                "Live",
	} {
		n++
		if got := f.page(f.fetch(f.serve("/"+strconv.Itoa(n), "text/html", sent))).Body.Content; got != want {
			t.Errorf("%s: got %q, want %q", sent, got, want)
		}
	}
}

func TestTextAsServersSendIt(t *testing.T) {
	f, late := setup(t, ""), strings.Repeat("a", 2000)+"é"
	for i, c := range []struct{ contentType, sent, kind, want string }{
		{"application/json", `{"a": "<b>"}`, kindText, `{"a": "<b>"}`},
		{"text/plain", "\ufeffa\r\nb", kindText, "a\nb"},
		{"video/mp2t", "let a = 1", kindText, "let a = 1"},
		{"text/plain", "BM25 ranks \xff", kindText, "BM25 ranks \ufffd"},
		{"text/plain; charset=ISO-8859-1", "caf\xe9", kindText, "café"},
		{"text/plain; charset=utf-16le", "h\x00i\x00", kindText, "hi"},
		{"text/html", "<meta charset=gbk><p>\xd6\xd0\xce\xc4", kindHTML, "中文"},
		{"text/html", "<p>" + late, kindHTML, late},
		{"", "<html><i>a</i>", kindHTML, "*a*"},
		{"image/png", "", kindText, ""},
	} {
		if got := f.page(f.fetch(f.serve("/"+strconv.Itoa(i), c.contentType, c.sent))).Body; got != (body{c.kind, c.want}) {
			t.Errorf("%s %.40q: got %.60q", c.contentType, c.sent, got)
		}
	}
	if p := f.page(f.fetch(f.URL + "/missing")); p.StatusCode != http.StatusNotFound || !strings.Contains(p.Body.Content, "not found") {
		t.Errorf("got %v", p)
	}
	f.fails(f.fetch(f.serve("/pdf", "application/pdf", "%PDF-1.7")), codeNotText, "is application/pdf")
	f.fails(f.fetch(f.serve("/nul", "text/plain", "\x00\x01")), codeNotText, "is binary data")
}

func TestOnlyTheModelGetsAPageCutShort(t *testing.T) {
	f := setup(t, `"maxBytes": 1001, "maxChars": 10,`)
	long := f.redirect("/moved", f.serve("/long", "text/plain", strings.Repeat("é", 500)))
	if p := f.page(f.fetch(long)); !p.Truncated || p.Body.Content != strings.Repeat("é", 10) || !strings.Contains(p.Render(), "goes on") {
		t.Errorf("the model got %v", p)
	}
	if p := f.page(f.program(long)); p.Truncated || len(p.Body.Content) != 1000 {
		t.Errorf("a program got %v", p)
	}
	f.HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Content-Type", "text/plain")
		for out, err := gzip.NewWriter(w), error(nil); err == nil; err = out.Flush() {
			_, _ = io.WriteString(out, strings.Repeat("a", 1<<16))
		}
	})
	if p := f.page(f.fetch(f.URL + "/endless")); !p.Truncated || p.Body.Content != "aaaaaaaaaa" {
		t.Errorf("the model got %v", p)
	}
	f.fails(f.program(f.URL+"/endless"), tool.CodeTooLarge, "1001 bytes")
}

func TestAServerThatDiesOrTalksNonsense(t *testing.T) {
	f := setup(t, "")
	f.fails(f.fetch(f.raw("/silent", "")), codeFailed, "cannot fetch")
	f.fails(f.fetch(f.raw("/babble", "what?\r\n\r\n")), codeFailed, "malformed")
	f.fails(f.fetch(f.raw("/half", "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nhalf")), codeFailed, "unexpected EOF")
	f.fails(f.fetch(f.raw("/gzip", "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\nthis is not gzip")), codeFailed, "gzip")
	f.fails(f.fetch(f.raw("/brotli", "HTTP/1.1 200 OK\r\nContent-Encoding: br\r\n\r\nabc")), codeNotText, "compressed with br")
	f.fails(f.fetch(f.serve("/deep", "text/html", strings.Repeat("<div>", 1000))), codeFailed, "into Markdown")
	f.fails(f.fetch(f.redirect("/loop", "/loop")), codeFailed, "after 10 redirects")
	f.fails(f.fetch(f.redirect("/nowhere", "%zz")), codeFailed, "invalid URL escape")
	f.fails(f.fetch(f.redirect("/file", "file:///notes")), tool.CodeInvalidArgs, "redirects to file:///notes")
	f.fails(f.fetch(strings.Replace(f.URL, "//", "//me:secret@", 1)), tool.CodeInvalidArgs, "password")
}

func TestAnUntrustedCertificate(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	f := fixture{Rig: rig.New(t, rig.With(Plugin, fmt.Sprintf(`{"allow": [%q]}`, server.Listener.Addr()))), t: t}
	f.fails(f.fetch(server.URL), codeFailed, "cannot trust")
}

func TestTimeRunsOut(t *testing.T) {
	f := setup(t, `"timeoutMs": 200,`)
	f.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	f.HandleFunc("/stall", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, strings.Repeat("a", 1<<16))
		<-r.Context().Done()
	})
	slow := f.serve("/slow", "text/html", strings.Repeat("some words<!---->", 200_000))
	for _, url := range []string{f.URL + "/hang", f.URL + "/stall", f.redirect("/moved", "/hang"), slow} {
		f.fails(f.fetch(url), tool.CodeTimeout, "after 200ms")
	}
}

func TestAPageThatWouldTakeAllMemory(t *testing.T) {
	f := setup(t, `"timeoutMs": 120000,`)
	f.fails(f.fetch(f.serve("/table", "text/html", "<table><tr><td colspan=100000000>a")), codeFailed, "too much memory")
}

func TestCancelling(t *testing.T) {
	f := setup(t, "")
	ctx, cancel := context.WithCancel(t.Context())
	f.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	f.fails(f.Execute(ctx, &tool.Call{Name: toolName, Arguments: fmt.Appendf(nil, `{"url": %q}`, f.URL+"/hang")}), tool.CodeAborted, "cancelled")
}

func TestLoopbackIsRefusedBeforeAnyConnection(t *testing.T) {
	f, other := setup(t, ""), newSite(t)
	f.fails(f.fetch(other.URL), codeBlocked, fmt.Sprintf("127.0.0.1 is a loopback address, which web_fetch does not reach. "+
		"The user can allow it with the patch: - {id: tool-web-fetch, config: {allow: [%q]}}", other.Listener.Addr()))
	f.fails(f.fetch(strings.Replace(other.URL, "127.0.0.1", "localhost", 1)), codeBlocked, "localhost is at ")
	f.fails(f.fetch(f.redirect("/away", other.URL)), codeBlocked, "redirects to "+other.URL)
	if n := other.connections.Load(); n > 0 {
		t.Errorf("it had %d connections", n)
	}
}

func TestAProxyIsReachedButWidensNothing(t *testing.T) {
	proxy, target := newSite(t), newSite(t)
	proxy.serve("/", "text/plain", "by proxy")
	through, _ := url.Parse(proxy.URL)
	u, _ := url.Parse(target.URL)
	f := &fetcher{config: config{MaxBytes: 100}, proxy: http.ProxyURL(through)}
	if _, _, err := f.visit(t.Context(), u, true); err == nil || proxy.connections.Load() > 0 {
		t.Fatalf("a loopback address went to the proxy: %v", err)
	}
	f.guard, _ = newGuard([]string{u.Host})
	if p, _, err := f.visit(t.Context(), u, true); err != nil || p.Body.Content != "by proxy" || target.connections.Load() > 0 {
		t.Errorf("got %v, %v", p, err)
	}
}
