package dashboard

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// A guard authorises requests to read and to write.
type guard struct {
	token string
	// exposed is true if other machines can connect.
	exposed bool
}

func (g guard) protect(next http.Handler) http.Handler {
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")

		// A browser resends a password by itself, so a password grants read access only.
		_, password, _ := r.BasicAuth()
		bearer, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		command := isBearer && g.matches(bearer) && fromThisMachine(r)
		switch {
		case command:
			next.ServeHTTP(w, r)
		case r.Method != http.MethodGet && r.Method != http.MethodHead || strings.HasPrefix(r.URL.Path, "/api/"):
			http.Error(w, "this needs the token in the coordinator's home folder, and must come from its machine", http.StatusForbidden)
		case g.exposed && !g.matches(password):
			header.Set("WWW-Authenticate", `Basic realm="boldbox"`)
			http.Error(w, "give any name, and as the password the text of "+TokenFile+" in the coordinator's home folder", http.StatusUnauthorized)
		case !g.exposed && !isLoopback(r.Host):
			// DNS rebinding: another site's name can be made to resolve to this machine.
			http.Error(w, "open the dashboard as localhost or 127.0.0.1", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	}))
}

func (g guard) matches(token string) bool {
	return subtle.ConstantTimeCompare([]byte(token), []byte(g.token)) == 1
}

// isLoopback takes a host, with or without a port.
func isLoopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// fromThisMachine keeps a token that was intercepted on the network from changing anything.
func fromThisMachine(r *http.Request) bool {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	remote, err := netip.ParseAddrPort(r.RemoteAddr)
	return err == nil && (remote.Addr().IsLoopback() || ok && remote.Addr() == local.AddrPort().Addr().Unmap())
}
