//! Characters beyond ASCII: those that pdflatex reads as they are, and commands for others. None needs a package.

/// The LaTeX for a Greek letter, a mathematical sign, or another character that pdflatex does not read as it is.
pub(super) fn command(character: char) -> Option<String> {
    let find = |table: &[(char, &'static str)]| table.iter().find(|entry| entry.0 == character).map(|entry| entry.1);
    if character.is_ascii() {
        return None;
    }
    if let Some(math) = [GREEK, RELATIONS, OPERATORS, ARROWS, SIGNS, SCRIPTS].into_iter().find_map(find) {
        return Some(format!("${math}$"));
    }
    if let Some(letter) = find(ONLY_IN_T1) {
        return Some(format!("{{\\fontencoding{{T1}}\\selectfont{letter}}}"));
    }
    find(SPACES).map(str::to_owned)
}

/// Whether pdflatex sets this character as it is, in a document that loads no package.
pub(super) fn is_known(character: char) -> bool {
    character.is_ascii() || KNOWN.contains(character)
}

const KNOWN: &str = "\u{a0}\u{ad}\u{200c}\u{feff}¡¢£¤¥¦§¨©ª®¯°´¶¸º¼½¾¿\
    ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿ\
    ĀāĂăĆćĈĉĊċČčĎďĒēĔĕĖėĚěĜĝĞğĠġĢģĤĥĨĩĪīĬĭİıĲĳĴĵĶķĹĺĻļĽľŁłŃńŅņŇňŌōŎŏŐőŒœ\
    ŔŕŖŗŘřŚśŜŝŞşŠšŢţŤťŨũŪūŬŭŮůŰűŴŵŶŷŸŹźŻżŽžƒǍǎǏǐǑǒǓǔǢǣǦǧǨǩǰǴǵȘșȚțȲȳḂḃḞḟḠḡḰḱẞỲỳ\
    ‐‑‒—―‘’“”†•…‰‱※฿₡₤₦₩₫€₱℃№℠™ﬀﬁﬂﬃﬄ";

/// LaTeX has no command for a letter that looks like a Latin one. The last three are micro, ohm and increment.
#[rustfmt::skip]
const GREEK: &[(char, &str)] = &[
    ('α', r"\alpha"), ('β', r"\beta"), ('γ', r"\gamma"), ('δ', r"\delta"), ('ε', r"\varepsilon"), ('ζ', r"\zeta"),
    ('η', r"\eta"), ('θ', r"\theta"), ('ι', r"\iota"), ('κ', r"\kappa"), ('λ', r"\lambda"), ('μ', r"\mu"),
    ('ν', r"\nu"), ('ξ', r"\xi"), ('ο', "o"), ('π', r"\pi"), ('ρ', r"\rho"), ('ς', r"\varsigma"), ('σ', r"\sigma"),
    ('τ', r"\tau"), ('υ', r"\upsilon"), ('φ', r"\varphi"), ('χ', r"\chi"), ('ψ', r"\psi"), ('ω', r"\omega"),
    ('ϵ', r"\epsilon"), ('ϑ', r"\vartheta"), ('ϰ', r"\kappa"), ('ϖ', r"\varpi"), ('ϱ', r"\varrho"), ('ϕ', r"\phi"),
    ('Α', r"\mathrm{A}"), ('Β', r"\mathrm{B}"), ('Γ', r"\Gamma"), ('Δ', r"\Delta"), ('Ε', r"\mathrm{E}"),
    ('Ζ', r"\mathrm{Z}"), ('Η', r"\mathrm{H}"), ('Θ', r"\Theta"), ('Ι', r"\mathrm{I}"), ('Κ', r"\mathrm{K}"),
    ('Λ', r"\Lambda"), ('Μ', r"\mathrm{M}"), ('Ν', r"\mathrm{N}"), ('Ξ', r"\Xi"), ('Ο', r"\mathrm{O}"), ('Π', r"\Pi"),
    ('Ρ', r"\mathrm{P}"), ('Σ', r"\Sigma"), ('Τ', r"\mathrm{T}"), ('Υ', r"\Upsilon"), ('Φ', r"\Phi"),
    ('Χ', r"\mathrm{X}"), ('Ψ', r"\Psi"), ('Ω', r"\Omega"), ('\u{b5}', r"\mu"), ('\u{2126}', r"\Omega"),
    ('\u{2206}', r"\Delta"),
];

#[rustfmt::skip]
const RELATIONS: &[(char, &str)] = &[
    ('≤', r"\leq"), ('≥', r"\geq"), ('⩽', r"\leq"), ('⩾', r"\geq"), ('≦', r"\leq"), ('≧', r"\geq"), ('≠', r"\neq"),
    ('≈', r"\approx"), ('≃', r"\simeq"), ('≅', r"\cong"), ('∼', r"\sim"), ('≡', r"\equiv"), ('≢', r"\not\equiv"),
    ('≍', r"\asymp"), ('∝', r"\propto"), ('≪', r"\ll"), ('≫', r"\gg"), ('≲', r"\stackrel{<}{\sim}"),
    ('≳', r"\stackrel{>}{\sim}"), ('≮', r"\not<"), ('≯', r"\not>"), ('≰', r"\not\leq"), ('≱', r"\not\geq"),
    ('≺', r"\prec"), ('≻', r"\succ"), ('⪯', r"\preceq"), ('⪰', r"\succeq"), ('≼', r"\preceq"), ('≽', r"\succeq"),
    ('≔', ":="), ('≐', r"\doteq"), ('≜', r"\stackrel{\triangle}{=}"), ('∈', r"\in"), ('∉', r"\notin"), ('∋', r"\ni"),
    ('⊂', r"\subset"), ('⊃', r"\supset"), ('⊆', r"\subseteq"), ('⊇', r"\supseteq"), ('⊥', r"\perp"), ('⟂', r"\perp"),
    ('∥', r"\parallel"), ('∣', r"\mid"), ('⊢', r"\vdash"), ('⊨', r"\models"),
];

#[rustfmt::skip]
const OPERATORS: &[(char, &str)] = &[
    ('±', r"\pm"), ('∓', r"\mp"), ('−', "-"), ('×', r"\times"), ('÷', r"\div"), ('·', r"\cdot"), ('⋅', r"\cdot"),
    ('∙', r"\bullet"), ('∘', r"\circ"), ('∗', r"\ast"), ('⋆', r"\star"), ('∕', "/"), ('⁄', "/"), ('∖', r"\setminus"),
    ('∩', r"\cap"), ('∪', r"\cup"), ('∧', r"\wedge"), ('∨', r"\vee"), ('¬', r"\neg"), ('⊕', r"\oplus"),
    ('⊖', r"\ominus"), ('⊗', r"\otimes"), ('⊙', r"\odot"), ('∑', r"\sum"), ('∏', r"\prod"), ('∫', r"\int"),
    ('∮', r"\oint"), ('⋂', r"\bigcap"), ('⋃', r"\bigcup"), ('√', r"\surd"), ('∂', r"\partial"), ('∇', r"\nabla"),
];

#[rustfmt::skip]
const ARROWS: &[(char, &str)] = &[
    ('←', r"\leftarrow"), ('→', r"\rightarrow"), ('↑', r"\uparrow"), ('↓', r"\downarrow"), ('↔', r"\leftrightarrow"),
    ('↕', r"\updownarrow"), ('↗', r"\nearrow"), ('↘', r"\searrow"), ('↙', r"\swarrow"), ('↖', r"\nwarrow"),
    ('↦', r"\mapsto"), ('⇐', r"\Leftarrow"), ('⇒', r"\Rightarrow"), ('⇑', r"\Uparrow"), ('⇓', r"\Downarrow"),
    ('⇔', r"\Leftrightarrow"), ('⟵', r"\longleftarrow"), ('⟶', r"\longrightarrow"), ('⟷', r"\longleftrightarrow"),
    ('⟸', r"\Longleftarrow"), ('⟹', r"\Longrightarrow"), ('⟺', r"\Longleftrightarrow"), ('⟼', r"\longmapsto"),
];

/// Blackboard letters need a package, so bold ones stand for them.
#[rustfmt::skip]
const SIGNS: &[(char, &str)] = &[
    ('∞', r"\infty"), ('∅', r"\emptyset"), ('∀', r"\forall"), ('∃', r"\exists"), ('⊤', r"\top"), ('∠', r"\angle"),
    ('△', r"\triangle"), ('′', "'"), ('″', "''"), ('⋯', r"\cdots"), ('‖', r"\|"), ('⟨', r"\langle"), ('⟩', r"\rangle"),
    ('⌊', r"\lfloor"), ('⌋', r"\rfloor"), ('⌈', r"\lceil"), ('⌉', r"\rceil"), ('ℓ', r"\ell"), ('ℏ', r"\hbar"),
    ('ℵ', r"\aleph"), ('ℂ', r"\mathbf{C}"), ('ℕ', r"\mathbf{N}"), ('ℙ', r"\mathbf{P}"), ('ℚ', r"\mathbf{Q}"),
    ('ℝ', r"\mathbf{R}"), ('ℤ', r"\mathbf{Z}"), ('𝔼', r"\mathbf{E}"), ('𝟙', r"\mathbf{1}"), ('𝒟', r"\mathcal{D}"),
    ('ℱ', r"\mathcal{F}"), ('ℋ', r"\mathcal{H}"), ('ℒ', r"\mathcal{L}"), ('𝒩', r"\mathcal{N}"), ('𝒪', r"\mathcal{O}"),
    ('ℛ', r"\mathcal{R}"), ('⅓', r"\frac{1}{3}"), ('⅔', r"\frac{2}{3}"),
];

#[rustfmt::skip]
const SCRIPTS: &[(char, &str)] = &[
    ('⁰', "^{0}"), ('¹', "^{1}"), ('²', "^{2}"), ('³', "^{3}"), ('⁴', "^{4}"), ('⁵', "^{5}"), ('⁶', "^{6}"),
    ('⁷', "^{7}"), ('⁸', "^{8}"), ('⁹', "^{9}"), ('⁺', "^{+}"), ('⁻', "^{-}"), ('⁼', "^{=}"), ('⁽', "^{(}"),
    ('⁾', "^{)}"), ('ⁱ', "^{i}"), ('ᵏ', "^{k}"), ('ⁿ', "^{n}"), ('ᵀ', "^{T}"), ('₀', "_{0}"), ('₁', "_{1}"),
    ('₂', "_{2}"), ('₃', "_{3}"), ('₄', "_{4}"), ('₅', "_{5}"), ('₆', "_{6}"), ('₇', "_{7}"), ('₈', "_{8}"),
    ('₉', "_{9}"), ('₊', "_{+}"), ('₋', "_{-}"), ('₌', "_{=}"), ('₍', "_{(}"), ('₎', "_{)}"), ('ₐ', "_{a}"),
    ('ₑ', "_{e}"), ('ₕ', "_{h}"), ('ᵢ', "_{i}"), ('ⱼ', "_{j}"), ('ₖ', "_{k}"), ('ₗ', "_{l}"), ('ₘ', "_{m}"),
    ('ₙ', "_{n}"), ('ₒ', "_{o}"), ('ₚ', "_{p}"), ('ᵣ', "_{r}"), ('ₛ', "_{s}"), ('ₜ', "_{t}"), ('ᵤ', "_{u}"),
    ('ᵥ', "_{v}"), ('ₓ', "_{x}"),
];

/// LaTeX's default font encoding lacks these.
#[rustfmt::skip]
const ONLY_IN_T1: &[(char, &str)] = &[
    ('Ą', r"\k{A}"), ('ą', r"\k{a}"), ('Ę', r"\k{E}"), ('ę', r"\k{e}"), ('Į', r"\k{I}"), ('į', r"\k{i}"),
    ('Ų', r"\k{U}"), ('ų', r"\k{u}"), ('Ð', r"\DH"), ('ð', r"\dh"), ('Þ', r"\TH"), ('þ', r"\th"), ('Đ', r"\DJ"),
    ('đ', r"\dj"), ('Ŋ', r"\NG"), ('ŋ', r"\ng"), ('«', r"\guillemotleft"), ('»', r"\guillemotright"),
    ('‹', r"\guilsinglleft"), ('›', r"\guilsinglright"), ('„', r"\quotedblbase"), ('‚', r"\quotesinglbase"),
];

#[rustfmt::skip]
const SPACES: &[(char, &str)] = &[
    ('\u{2002}', r"\enspace{}"), ('\u{2003}', r"\quad{}"), ('\u{2009}', r"\,"), ('\u{200a}', r"\,"),
    ('\u{202f}', r"\,"), ('\u{200b}', r"\hspace{0pt}"),
];
