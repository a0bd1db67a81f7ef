// The look of slides.pdf, in Typst (https://typst.app/docs). What is not here comes from page.typ.
#import "page.typ": *

#let size = (width: 200mm, height: 112.5mm)
#let margin = (x: 9mm, top: 7mm, bottom: 8mm)

#let report(title: "", author: "", date: "", language: "en", contents: "", body) = {
  set document(title: title, author: if author == "" { () } else { author }, date: none)
  set page(..size, margin: margin, footer: context if here().page() > 1 {
    align(right, text(7pt, soft, counter(page).display()))
  })
  let faces = if language == "zh" { chinese-sans + sans } else { sans + chinese-sans }
  set text(11.5pt, font: faces + serif, lang: language, hyphenate: false)
  set par(leading: 0.6em, spacing: 0.8em)
  set list(spacing: 1em)
  show emph: it => {
    show regex("\p{Han}+"): strong // Chinese has no italics
    it
  }
  show link: set text(blue)
  show heading: set text(blue)
  show heading.where(level: 1): set text(1.15em)
  show heading: set block(above: 0.9em, below: 0.9em)
  show math.equation: set text(1.08em, font: ("New Computer Modern Math", ..chinese))
  show raw: set text(font: ("DejaVu Sans Mono", ..chinese-sans))

  align(horizon, pad(x: 10mm, {
    block(text(24pt, blue, strong(title)), below: 1.8em)
    for line in (author, date).filter(line => line != "") { block(text(13pt, line)) }
  }))
  body
}

// Figures and pictures only leave their names where they stand. The slide then places them.
#let chart(file, alt, anchors, caption) = [#anchors#metadata((file: file, alt: alt, caption: caption))<picture>]
#let picture(file, alt, width, height) = chart(file, alt, none, none)
#let framed(body, may-float) = body
#let caption(body) = block(width: 100%, spacing: 0.6em, text(0.72em, soft, body))
#let section(level, number, anchors, title) = anchors + heading(level: level, title)

// The type shrinks until the words fit.
#let fitted(words, width, height) = {
  let sizes = range(100, 40, step: -5).map(percent => text(percent / 100 * 1em, words))
  let fitting = sizes.find(one => measure(one, width: width).height <= height)
  if fitting == none { sizes.last() } else { fitting }
}

// A tall figure stands beside the words, and a wide one below them.
#let slide(words) = pagebreak() + context {
  let (width, height) = (size.width - 2 * margin.x, size.height - margin.top - margin.bottom)
  let pictures = query(<picture>).filter(one => one.location().page() == here().page()).map(one => one.value)
  let shape = pictures.map(one => measure(image(one.file))).map(one => one.width / one.height).sum(default: 0)
  let captions = pictures.map(one => one.caption).join()
  let shown = grid(columns: (1fr,) * pictures.len(), rows: 100%, gutter: 3mm, ..pictures.map(one => {
    image(one.file, alt: one.alt, width: 100%, height: 100%, fit: "contain")
  }))
  block(width: 100%, height: 1fr, if pictures == () {
    fitted(words, width, height)
  } else if shape < 1.6 and measure(words + captions, width: width).height > 12mm { // more than a heading
    let beside = 0.33 * width
    grid(columns: (beside, 1fr), rows: 100%, gutter: 5mm, fitted(words + v(1fr) + captions, beside, height), shown)
  } else {
    fitted(words, width, 0.35 * height) + block(height: 1fr, spacing: 0.6em, shown) + captions
  })
}
