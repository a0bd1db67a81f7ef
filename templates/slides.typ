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
  show heading: set block(above: 0.9em, below: 0.7em)
  show math.equation: set text(1.08em, font: ("New Computer Modern Math", ..chinese))
  show raw: set text(font: ("DejaVu Sans Mono", ..chinese-sans))

  align(horizon, pad(x: 10mm, {
    block(text(24pt, blue, strong(title)), below: 1.8em)
    for line in (author, date).filter(line => line != "") { block(text(13pt, line)) }
  }))
  body
}

// Its type shrinks until the words fit, and leave most of the height to the figure, if it has one.
#let slide(body, has-figure: false) = pagebreak() + context {
  let (width, height) = (size.width - 2 * margin.x, size.height - margin.top - margin.bottom)
  let room = if has-figure { 0.42 * height } else { height }
  let fits(scale) = measure(text(1em * scale, body), width: width).height <= room
  let scales = range(100, 45, step: -5).map(percent => percent / 100)
  let scale = scales.find(fits)
  block(width: 100%, height: 100%, text(1em * if scale == none { scales.last() } else { scale }, body))
}

#let section(level, number, anchors, title) = anchors + heading(level: level, title)
#let caption(body) = block(width: 100%, above: 0.3em, below: 0.5em, text(0.72em, soft, body))
#let framed(body, may-float) = body

// A figure or a picture takes all the height that the words leave.
#let filling(file, alt) = block(width: 100%, height: 1fr, spacing: 0.4em, {
  image(file, alt: alt, width: 100%, height: 100%, fit: "contain")
})
#let chart(file, alt, anchors, caption) = anchors + filling(file, alt) + caption
#let picture(file, alt, width, height) = filling(file, alt)
