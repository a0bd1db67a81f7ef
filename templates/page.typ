// The look of report.pdf, in Typst (https://typst.app/docs). The text calls these functions.

#let paper = "a4"
#let column = 142mm // of the text
#let wide = 182mm // of figures and tables
#let tallest = 225mm // of a picture
#let smallest = 8pt // of any type, but for subscripts and superscripts
#let soft = luma(80)
#let blue = rgb("#0b5cad")
// Typst brings the serif fonts. Of the others it takes the first that is installed.
#let serif = ("Libertinus Serif", "New Computer Modern Math")
#let sans = ("Noto Sans", "Helvetica", "Arial", "Liberation Sans") // of figures
#let chinese = ("Noto Serif CJK SC", "Source Han Serif SC", "Songti SC", "SimSun", "Noto Sans CJK SC")
#let chinese-sans = ("Noto Sans CJK SC", "Source Han Sans SC", "PingFang SC", "Microsoft YaHei")
// In Chinese, quotation marks and dashes are as wide as a character.
#let fonts(language, others) = if language == "zh" {
  ((name: serif.first(), covers: "latin-in-cjk"), ..others, ..serif)
} else {
  (..serif, ..others)
}

#let widened(width, body) = block(width: 100%, spacing: 1.1em, {
  pad(x: calc.min(0pt, (column - width) / 2), align(center, body))
})

#let contents-list(title) = context {
  let entries = query(heading.where(level: 1, outlined: true)).map(one => link(
    one.location(),
    text(black, {
      box(width: 1.6em, (one.numbering)())
      one.body
      box(width: 1fr, inset: (x: 0.4em), repeat(text(soft)[.], gap: 0.3em))
      str(one.location().page())
    }),
  ))
  if entries.len() < 4 { return }
  set text(0.88em)
  set par(justify: false, leading: 0.55em, spacing: 0.55em, hanging-indent: 1.6em)
  let halves = entries.chunks(calc.ceil(entries.len() / 2)).map(half => half.join(parbreak()))
  block(stroke: (y: 0.4pt + soft), inset: (y: 0.9em), above: 1.6em, below: 1.6em, {
    block(strong(title), below: 0.8em)
    grid(columns: (1fr, 1fr), gutter: 2.2em, ..halves)
  })
}

#let report(title: "", author: "", date: "", language: "en", contents: "", body) = {
  set document(title: title, author: if author == "" { () } else { author }, date: none)
  set page(paper, margin: (x: 50% - column / 2, top: 24mm, bottom: 26mm), numbering: "1")
  let (size, leading) = if language == "zh" { (10pt, 0.85em) } else { (11pt, 0.6em) }
  set text(size, font: fonts(language, chinese), lang: language)
  set par(justify: true, leading: leading, spacing: leading + 0.5em)
  set list(spacing: leading + 0.3em)
  set enum(spacing: leading + 0.3em)
  show link: set text(blue)
  show emph: it => {
    show regex("\p{Han}+"): strong // Chinese has no italics
    it
  }
  show selector(strong).or(heading): set text(font: fonts(language, chinese-sans))
  show heading: set par(justify: false)
  show heading: set block(above: 1.6em, below: 0.9em)
  show heading.where(level: 1): set text(14pt)
  show heading.where(level: 2): set text(11.5pt)
  show math.equation: set text(font: ("New Computer Modern Math", ..chinese))
  show raw: set text(font: ("DejaVu Sans Mono", ..chinese-sans))
  show raw.where(block: false): it => context text(calc.max(text.size, smallest), it)
  // A checksum or an address may break anywhere, rather than leave the page.
  show regex("[!-~]{45,}"): it => it.text.clusters().map(box).join()
  show raw.where(block: true): it => {
    set text(smallest)
    set par(justify: false, leading: 0.6em)
    let is-long = it.text.split("\n").len() > 15
    context {
      let spare = calc.clamp(((measure(it).width + 15pt - column) / 2).pt(), 0, ((wide - column) / 2).pt())
      // What a notebook's cell printed has a rule beside it, and code a shade.
      let look = if it.lang == "output" { (stroke: (left: 1.5pt + luma(200))) } else { (fill: luma(246), radius: 2pt) }
      pad(x: -spare * 1pt, block(width: 100%, inset: 7pt, breakable: is-long, ..look, it))
    }
  }
  show math.equation.where(block: true): it => layout(space => {
    let width = measure(it).width
    if width <= space.width { return align(center, it) }
    scale(space.width / width * 100%, reflow: true, box(width: width, it))
  })

  align(center, {
    set par(justify: false)
    block(text(17.5pt, strong(title)), below: 1.3em)
    for line in (author, date).filter(line => line != "") { block(line, spacing: 0.8em) }
  })
  contents-list(contents)
  body
}

#let section(level, number, anchors, title) = block(sticky: true, above: 2.3em - level * 0.35em, below: 0.9em, {
  anchors
  let numbering = if number != "" { (..) => number }
  heading(level: level, numbering: numbering, outlined: number != "", bookmarked: true, title)
})
#let anchor(name) = [#metadata(none)#label("#" + name)]
#let reference(name, body) = context {
  let found = query(label("#" + name))
  let whole = if measure(body).width < 25mm { box(body) } else { body } // "Figure 6" stays on one line
  if found == () { body } else { link(found.first().location(), whole) }
}
#let caption(body) = block(width: 100%, sticky: true, spacing: 0.8em, {
  show strong: it => it + if text.lang == "zh" { h(0.6em) } // its label ends without a stop
  align(left, text(0.87em, body))
})
#let centred(body) = align(center, body)
#let marked(body) = highlight(fill: rgb("#ffe0dc"), body)
#let quoted(body) = block(width: 100%, stroke: (left: 1.5pt + luma(200)), inset: (left: 1em, y: 0.3em), body)
#let rule() = line(length: 100%, stroke: 0.4pt + soft)
#let warnings(body) = block(
  width: 100%, fill: rgb("#fff7e0"), stroke: (left: 2pt + rgb("#c98a00")), inset: 0.8em, text(0.9em, body),
)

#let boxed(body) = box(stroke: 0.4pt, inset: (x: 0.25em), outset: (y: 0.25em), {
  text(top-edge: "bounds", bottom-edge: "bounds", math.equation(body))
})
#let matrix(display: false, hline: (), vline: (), ..rows) = math.mat(
  delim: none,
  column-gap: 0pt,
  row-gap: if display { 0.6em } else { 0.3em },
  augment: (hline: hline, vline: vline),
  ..rows.pos().map(row => row.map(if display { math.display } else { math.inline })),
)

// Rows in the middle, and their numbers at the right margin.
#let numbered(rows, numbers) = layout(space => {
  let width(body) = measure(math.equation(body)).width
  let alone = matrix(display: true, ..rows)
  if numbers.all(number => number == []) { return math.equation(block: true, alone) }
  let whole(gap) = matrix(display: true, ..rows.zip(numbers).map(((row, number)) => {
    (..row, h(gap) + number + $&$.body)
  }))
  let spare = space.width - width(whole(0pt)) - 0.1pt
  let gap = calc.max(1.5em.to-absolute(), spare - (space.width - width(alone)) / 2)
  math.equation(block: true, h(calc.max(0pt, spare - gap)) + whole(gap))
})

// The whole sheet of a figure, with its legend.
#let chart(file, alt, anchors, caption) = context {
  let size = measure(image(file))
  let width = calc.min(size.width, wide, tallest * (size.width / size.height))
  anchors
  {
    set text(font: if text.lang == "zh" { chinese-sans + sans } else { sans + chinese-sans })
    widened(width, image(file, alt: alt, width: width))
    v(-0.6em) // the sheet has a margin of its own
  }
  caption
}

// A figure or a table, with its caption. It stays in its place if it fits there, and otherwise
// floats to a later page while the text fills this one, even if that is the next chapter's.
// The report is set twice: the first time all float, and those that stayed on their page are then
// listed in fitting.json.
#let frames = counter("frames")
#let framed(body, may-float) = frames.step() + context {
  let number = frames.get().first()
  let height = measure(body, width: column).height
  if not may-float or height > 245mm { return block(width: 100%, spacing: 1.45em, body) }
  if number in json("fitting.json") {
    place.flush() // it does not overtake one that floats
    return block(width: 100%, spacing: 1.45em, breakable: false, body)
  }
  let name = label("frame " + str(number))
  let is-late = query(name).any(found => found.location().page() > here().page())
  if not is-late [#metadata(number)<fitting>]
  let whole = block(width: 100%, breakable: false, align(left)[#metadata(none)#name#body])
  place(if is-late { top } else { bottom }, float: true, clearance: 1.8em, whole)
}

// A heading or a colon leads to the next figure or table. If that floats, this says where it is.
#let signpost() = context for found in query(label("frame " + str(frames.get().first() + 1))) {
  let page = found.location().page()
  block(link(found.location(), if text.lang == "zh" [见第 #page 页。] else [See page #page.]))
}

#let picture(file, alt, width, height) = box(layout(space => {
  let most = calc.min(space.width, column)
  let size = measure(image(file))
  let shape = size.width / size.height
  let wanted = if type(width) == ratio {
    width * most
  } else if width != auto {
    width
  } else if type(height) == length {
    height * shape
  } else {
    size.width * 0.75
  }
  image(file, alt: alt, width: calc.min(wanted, most, tallest * shape))
}))

// How many of the first columns it takes to tell a table's rows apart, as an experiment and a run's
// name do. If three are too few, it is one.
#let naming-columns(cells, columns) = {
  let are-enough(count) = {
    let rows = cells.filter(cell => cell.x < count).map(cell => cell.body).chunks(count)
    rows.dedup() == rows
  }
  (..range(1, calc.min(4, columns - 1)).filter(are-enough), 1).first()
}

// To fit, headings wrap first, then the type shrinks, then cells wrap, and last the table is cut in
// two, each with the columns that name its rows. `words` has each column's longest.
#let tabular(cells, head: 0, words: ()) = {
  set text(8.8pt, hyphenate: false, number-width: "tabular")
  set par(justify: false, leading: 0.5em)
  context {
    let padding = 0.5em
    let widest(items) = calc.max(0pt, ..items.map(item => measure(item).width)) + 2.1 * padding.to-absolute()
    let within(x, cells) = cells.filter(cell => cell.x == x and cell.colspan == 1).map(cell => cell.body)
    let least = words.map(column => widest(column.map(strong)))
    let rows = least.enumerate().map(((x, w)) => calc.max(w, widest(within(x, cells.slice(head)))))
    let most = rows.enumerate().map(((x, w)) => calc.max(w, widest(within(x, cells.slice(0, head)).map(strong))))
    let between(low, high, total) = {
      let share = (total - low.sum()) / (high.sum() - low.sum())
      low.zip(high).map(((a, b)) => a + share * (b - a))
    }
    let squeezed = wide * (text.size / smallest)
    let widths = if most.sum() <= wide {
      most
    } else if rows.sum() <= wide {
      between(rows, most, wide)
    } else if rows.sum() <= squeezed {
      rows
    } else if least.sum() <= squeezed {
      between(least, rows, squeezed)
    } else {
      least
    }
    let shrink = calc.min(1, wide / widths.sum())
    if widths.sum() > squeezed + 0.1pt and words.len() > 2 and cells.all(cell => cell.colspan == 1) {
      let naming = naming-columns(cells, words.len())
      let others = range(naming, words.len())
      for half in others.chunks(calc.ceil(others.len() / 2)) {
        let kept = (..range(naming), ..half)
        let moved = cells.filter(cell => cell.x in kept).map(cell => table.cell(
          x: kept.position(x => x == cell.x), y: cell.y, colspan: 1, rowspan: cell.rowspan,
          align: cell.align, cell.body,
        ))
        tabular(moved, head: calc.min(head, kept.len()), words: kept.map(x => words.at(x)))
      }
    } else {
      set text(1em * shrink)
      show table.cell.where(y: 0): it => if head > 0 { strong(it) } else { it }
      let heading = cells.slice(0, head).map(cell => table.cell(
        colspan: cell.colspan, align: cell.align + bottom, cell.body,
      ))
      widened(widths.sum() * shrink, block(stroke: (y: 0.7pt), table(
        columns: widths.map(width => width * shrink),
        inset: (x: padding, y: 0.45em),
        stroke: (_, y) => if y == 0 and head > 0 { (bottom: 0.4pt) },
        ..if head > 0 { (table.header(..heading),) },
        ..cells.slice(head),
      )))
    }
  }
}
