package tui

import (
	"context"
	"image/color"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/lacuna-k8s/lacuna/scanner/report"
)

type screen int

const (
	listScreen screen = iota
	findingScreen
	coverageScreen
	helpScreen
)

// progressInterval is how often the scan's progress is drawn.
const progressInterval = 50 * time.Millisecond

type model struct {
	ctx    context.Context
	engine Engine
	ledger *ledger

	width, height int
	theme         *theme
	colors        colorprofile.Profile
	background    color.Color // nil until the terminal says

	progress atomic.Pointer[report.Progress]
	scanErr  error
	list     *list // nil until the scan ends

	screens []screen // the one in view is last
	prompt  *prompt  // nil unless the user is typing
	notice  line     // shown in place of the hints until the next key

	// The finding screen.
	opened     row
	tab        tab
	step       int // in the timeline
	sideBySide bool
	reveal     report.Reveal
	story      fetch

	pager    pager
	sheet    sheet // what the pager shows or is about to
	scrolled topic // what the pager's scroll position belongs to

	writes   []tea.Cmd // the first is under way, and the others wait for it
	quitting bool      // once the writes are done
}

// A fetch is the story of the finding in view, or the wait for it.
type fetch struct {
	storyKey
	cancel  context.CancelFunc // nil if none is wanted
	story   *report.Story
	failure string
}

type storyKey struct {
	row    row
	reveal report.Reveal
}

// The results of commands.
type (
	progressDue struct{}
	scanned     struct {
		list *list
		err  error
	}
	storyFetched struct {
		ctx   context.Context // cancelled if the story is no longer wanted
		story *report.Story
		err   error
	}
	pageLaidOut struct {
		sheet sheet
		page  page
	}
)

func newModel(ctx context.Context, engine Engine, opts Options) *model {
	m := &model{
		ctx: ctx, engine: engine, ledger: &ledger{file: opts.Triage},
		reveal: opts.Reveal, theme: basicTheme(), screens: []screen{listScreen},
	}
	m.progress.Store(&report.Progress{Step: "reading"})
	return m
}

func (m *model) Init() tea.Cmd { return tea.Batch(tea.RequestBackgroundColor, m.scan, awaitProgress()) }

func (m *model) scan() tea.Msg {
	r, err := m.engine.Scan(m.ctx, func(p report.Progress) { m.progress.Store(&p) })
	if err != nil {
		return scanned{err: err}
	}
	return scanned{list: newList(newCatalog(r), m.ledger.marks(r.Findings))}
}

func awaitProgress() tea.Cmd {
	return tea.Tick(progressInterval, func(time.Time) tea.Msg { return progressDue{} })
}

func (m *model) screen() screen { return m.screens[len(m.screens)-1] }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmd := m.handle(msg)
	if m.list == nil {
		return m, cmd
	}
	m.list.scrollTo(m.layout().table.Dy() - 1)
	return m, tea.Batch(cmd, m.requestStory(), m.requestPage())
}

func (m *model) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.ColorProfileMsg:
		m.colors = msg.Profile
		m.chooseTheme()
	case tea.BackgroundColorMsg:
		m.background = msg.Color
		m.chooseTheme()
	case progressDue:
		if m.list == nil {
			return awaitProgress()
		}
	case scanned:
		if m.list, m.scanErr = msg.list, msg.err; msg.err != nil {
			return tea.Quit
		}
		if len(m.list.Findings) == 0 {
			m.screens = []screen{coverageScreen}
		}
	case storyFetched:
		m.receiveStory(msg)
	case pageLaidOut:
		m.receivePage(msg)
	case written:
		return m.finishWrite(msg)
	case copied:
		m.notice = msg.notice
		if msg.text != "" {
			return tea.SetClipboard(msg.text)
		}
	case tea.KeyPressMsg:
		return m.press(msg)
	case tea.MouseWheelMsg:
		m.turnWheel(msg.Mouse())
	case tea.MouseClickMsg:
		m.click(msg.Mouse())
	default: // pasted text among them
		if m.prompt != nil {
			return m.prompt.edit(msg)
		}
	}
	return nil
}

func (m *model) chooseTheme() {
	m.theme = basicTheme()
	if m.background != nil && m.colors >= colorprofile.ANSI256 {
		m.theme = tunedTheme(tea.BackgroundColorMsg{Color: m.background}.IsDark())
	}
}

// inView returns the row that keys act on: the opened finding, or the one under the cursor.
func (m *model) inView() (row, bool) {
	if len(m.screens) > 1 && m.screens[1] == findingScreen {
		return m.opened, true
	}
	return m.list.current()
}

// requestStory fetches the story of the finding in view, and gives up any other.
func (m *model) requestStory() tea.Cmd {
	r, ok := m.inView()
	key, wanted := storyKey{r, m.reveal}, ok && !r.isGroup()
	if m.story.cancel != nil {
		if wanted && m.story.storyKey == key {
			return nil
		}
		m.story.cancel()
	}
	if m.story.cancel == nil || m.story.row != r {
		m.step = -1
	}
	if m.story = (fetch{}); !wanted {
		return nil
	}
	ctx, cancel := context.WithCancel(m.ctx)
	m.story = fetch{storyKey: key, cancel: cancel}
	f := &m.list.Findings[r]
	return func() tea.Msg {
		story, err := m.engine.Story(ctx, f, key.reveal)
		return storyFetched{ctx, story, err}
	}
}

func (m *model) receiveStory(msg storyFetched) {
	switch {
	case msg.ctx.Err() != nil:
	case msg.err != nil:
		m.story.failure = msg.err.Error()
	default:
		m.story.story = msg.story
		if m.step < 0 || m.step >= len(msg.story.Timeline) {
			m.step = triggerStep(msg.story)
		}
	}
}

// requestPage lays out the pager's text, unless it is up to date.
func (m *model) requestPage() tea.Cmd {
	s := sheet{topic: topic{screen: m.screen()}, width: max(m.layout().pager.Dx()-pagerMargins, 8), triageFile: m.ledger.file.Path()}
	r, ok := m.inView()
	switch {
	case s.screen == helpScreen, s.screen == coverageScreen:
	case !ok:
		s.blank = true
	case r.isGroup():
		s.row, s.grouping, s.tally = r, m.list.grouping, m.list.groups[^r]
	default:
		s.row, s.mark, s.story, s.failure = r, m.list.marks[r], m.story.story, m.story.failure
		if s.screen == findingScreen {
			s.tab, s.sideBySide, s.step = m.tab, m.sideBySide, m.step
		}
	}
	if s == m.sheet {
		return nil
	}
	m.sheet = s
	c := m.list.catalog
	return func() tea.Msg { return pageLaidOut{s, s.page(c)} }
}

func (m *model) receivePage(msg pageLaidOut) {
	if msg.sheet != m.sheet {
		return
	}
	m.pager.page = msg.page
	height := m.layout().pager.Dy()
	if msg.sheet.topic != m.scrolled {
		m.pager.found = -1
		m.pager.show(msg.page.focus, height)
		m.scrolled = topic{screen: -1}
	}
	if !msg.page.partial {
		m.scrolled = msg.sheet.topic
		m.pager.scroll(0, height)
	}
}

func (m *model) tell(t tone, text string) { m.notice = line{t.of(text)} }
