package report

import (
	"embed"
	"html/template"
	"io"

	"github.com/boldbox/boldbox/internal/version"
	"github.com/boldbox/boldbox/internal/wording"
)

var (
	//go:embed style.css
	styleSheet template.CSS
	//go:embed *.html
	templateFiles embed.FS

	templates = template.Must(template.ParseFS(templateFiles, "*.html"))
)

// Page writes a self-contained HTML page, with the title as its heading and
// the disclaimer above and below the body. style.css lists the classes to use.
func Page(w io.Writer, title string, body template.HTML) error {
	return templates.ExecuteTemplate(w, "page.html", map[string]any{
		"Title": title, "Body": body, "Style": styleSheet,
		"Disclaimer": wording.Disclaimer, "Version": version.String(),
	})
}
