// The table of students. It sorts and filters the data and draws a few rows, so a large class stays quick.
// Whatever a student wrote goes in as text, never as HTML.
"use strict";
const STEP = 200;
const byId = (id) => document.getElementById(id);
const { projects, students } = JSON.parse(byId("data").textContent);
const compareText = new Intl.Collator(undefined, { numeric: true }).compare;
const searchable = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const rounded = (points) => String(Math.round(points * 100) / 100);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
students.forEach((student, place) => {
  student.place = place;
  student.words = searchable(`${student.name} ${student.id}`);
});

let columns, filters, sortedBy, descending, room;

function element(tag, content, properties) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...[content].flat());
  return made;
}

const link = (text, href) => element("a", text, { href });
const isOpen = (mark) => !mark || mark.doubt;

// `value` gives null for a hand-in that needs a person.
function pointsColumn(name, maximum, value, page) {
  return {
    title: `${name} / ${rounded(maximum)}`,
    key: (student) => value(student) ?? -1,
    cell(student) {
      const points = value(student);
      const look = points === null ? "warn" : points > maximum - 1e-9 ? "full" : points ? "part" : "none";
      const sign = { full: "✓", part: "◐", none: "✗" }[look];
      const text = sign ? `${sign} ${rounded(points)}` : `! ${page?.(student)?.state ?? ""}`;
      return element("td", page?.(student) ? link(text, page(student).page) : text, { className: look });
    },
  };
}

function projectColumns(index) {
  const project = projects[index];
  const mark = (student) => student.marks[index];
  const points = (pick) => (student) => (isOpen(mark(student)) ? null : pick(mark(student)));
  const state = (student) => (mark(student)?.doubt ? "! needs a person: " : "") + (mark(student)?.state ?? "");
  return [
    { title: "State", key: state, cell: (s) => element("td", state(s), { className: isOpen(mark(s)) ? "warn" : "" }) },
    pointsColumn("Total", project.maximum, points((found) => found.total)),
    ...project.functions.map(([name, top], at) => pointsColumn(name, top, points((found) => found.points[at]))),
  ];
}

function classColumns() {
  const total = (marks) => (marks.some(isOpen) ? null : sum(marks.map((mark) => mark.total)));
  return [
    pointsColumn("Total", sum(projects.map((project) => project.maximum)), (student) => total(student.marks)),
    ...projects.map((project, at) =>
      pointsColumn(project.name, project.maximum, (s) => total([s.marks[at]]), (s) => s.marks[at]),
    ),
  ];
}

function chooseProject() {
  const index = byId("project").value;
  const all = index === "";
  const chosen = all ? projects.map((_, at) => at) : [Number(index)];
  const some = (test) => (student) => chosen.some((at) => test(student.marks[at], projects[at]));
  const named = (s) => (all || !s.marks[index] ? s.name : link(s.name, s.marks[index].page));
  columns = [
    { title: "Student", key: (s) => s.name, cell: (s) => element("th", named(s), { scope: "row" }) },
    ...(all ? classColumns() : projectColumns(index)),
    { title: "For the student", cell: (s) => element("td", link("feedback", s.feedback)) },
  ];
  const short = some((mark, project) => !isOpen(mark) && mark.total < project.maximum);
  filters = new Map([
    ["all", ["Everyone", () => true]],
    ["person", ["Needs a person", some(isOpen)]],
    ["short", ["Below full marks", short]],
    ["zero", ["Earned zero", some((mark) => !isOpen(mark) && !mark.total)]],
    ["full", ["Full marks", (student) => !short(student) && !some(isOpen)(student)]],
  ]);
  (all ? [] : projects[index].mistakes).forEach(({ title, who }, at) => {
    const places = new Set(who);
    filters.set(`mistake-${at}`, [`Mistake: ${title.slice(0, 100)}`, (student) => places.has(student.place)]);
  });
  byId("show").replaceChildren(...[...filters].map(([value, [title]]) => element("option", title, { value })));
  byId("grid").tHead.replaceChildren(element("tr", columns.map(heading)));
  sortBy(columns[0]);
}

function heading(column) {
  const onclick = () => sortBy(column);
  const content = column.key ? element("button", column.title, { type: "button", onclick }) : column.title;
  return (column.heading = element("th", content, { scope: "col" }));
}

function sortBy(column) {
  descending = column === sortedBy && !descending;
  sortedBy?.heading.removeAttribute("aria-sort");
  sortedBy = column;
  column.heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const keys = new Map(students.map((student) => [student, column.key(student)]));
  const compare = (a, b) => (typeof a === "string" ? compareText(a, b) : a - b);
  students.sort((a, b) => compare(keys.get(a), keys.get(b)) * (descending ? -1 : 1));
  draw();
}

function draw(rows = STEP) {
  room = rows;
  const words = searchable(byId("find").value).split(/\s+/);
  const [, wanted] = filters.get(byId("show").value);
  const found = students.filter((s) => wanted(s) && words.every((word) => s.words.includes(word)));
  const row = (student) => element("tr", columns.map((column) => column.cell(student)));
  byId("grid").tBodies[0].replaceChildren(...found.slice(0, room).map(row));
  byId("shown").textContent = `${found.length.toLocaleString("en")} of ${students.length.toLocaleString("en")}`;
  byId("more").hidden = found.length <= room;
  byId("more").textContent = `Show more (${(found.length - room).toLocaleString("en")} not shown)`;
}

byId("find").oninput = byId("show").onchange = () => draw();
byId("project").onchange = chooseProject;
byId("more").onclick = () => draw(room * 3);
for (const who of document.querySelectorAll("a.who")) {
  who.onclick = () => {
    byId("project").value = who.dataset.project;
    byId("find").value = "";
    chooseProject();
    byId("show").value = `mistake-${who.dataset.mistake}`;
    draw();
  };
}
chooseProject();
