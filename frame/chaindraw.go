package frame

import "github.com/cypherframe/cypherframe/internal/base/draw"

// SimpleRender gives a notebook both String and HTML.
func (c *Chain) SimpleRender() map[string]any {
	if f, err := c.Frame(); err == nil {
		return f.SimpleRender()
	}
	return draw.Forms(c)
}

// Show ends the chain with Frame.Show. If a step has failed, the view shows that error.
func (c *Chain) Show(opts TextOptions) View {
	f, err := c.Frame()
	if err != nil {
		return View{text: c.String(), html: c.HTML()}
	}
	return f.Show(opts)
}

// DrawBars ends the chain with Frame.DrawBars.
func (c *Chain) DrawBars(names, numbers string, options ...ChartOptions) (Picture, error) {
	return c.picture(func(f *Frame) (Picture, error) { return f.DrawBars(names, numbers, options...) })
}

// DrawHistogram ends the chain with Frame.DrawHistogram.
func (c *Chain) DrawHistogram(name string, options ...ChartOptions) (Picture, error) {
	return c.picture(func(f *Frame) (Picture, error) { return f.DrawHistogram(name, options...) })
}

// DrawScatter ends the chain with Frame.DrawScatter.
func (c *Chain) DrawScatter(x, y string, options ...ChartOptions) (Picture, error) {
	return c.picture(func(f *Frame) (Picture, error) { return f.DrawScatter(x, y, options...) })
}

// DrawLine ends the chain with Frame.DrawLine.
func (c *Chain) DrawLine(x, y string, options ...ChartOptions) (Picture, error) {
	return c.picture(func(f *Frame) (Picture, error) { return f.DrawLine(x, y, options...) })
}

// DrawGraph ends the chain with Frame.DrawGraph.
func (c *Chain) DrawGraph(options ...GraphOptions) (Picture, error) {
	return c.picture(func(f *Frame) (Picture, error) { return f.DrawGraph(options...) })
}

func (c *Chain) picture(of func(*Frame) (Picture, error)) (Picture, error) {
	f, err := c.Frame()
	if err != nil {
		return "", err
	}
	return of(f)
}
