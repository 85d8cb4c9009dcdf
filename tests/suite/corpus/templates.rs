//! Templates that write the same three cases in every supported format.

use streetgrid::corpus::Layout;
use streetgrid::puzzle::Grid;

pub const GRIDS: [&str; 3] = ["[[1,3,4],[2,6,3]]", "[[4,3,1],[6,5,1]]", "[[4,1],[6,1]]"];
/// The correct label of each of [`GRIDS`].
pub const LABELS: [bool; 3] = [true, false, true];

/// The pattern of a corpus file: `header`, then one copy of `case` for each of [`GRIDS`] with
/// `separator` between the copies, then `footer`.
///
/// | Placeholder in `case` | Replacement |
/// |---|---|
/// | `GRID` | The grid literal. |
/// | `ROWS` | A line `m n` and the rows. |
/// | `LABEL` | `true` or `false`. |
/// | `DIGIT` | The label as `1` or `0`. |
/// | `OPPOSITE` | The negated label, as the output of a wrong solution. |
#[derive(Clone, Copy, Debug)]
pub struct Template {
    pub header: &'static str,
    pub case: &'static str,
    pub separator: &'static str,
    pub footer: &'static str,
}

impl Template {
    /// The base template, which has one case on each line and no header or footer.
    const LINES: Self = Self {
        header: "",
        case: "",
        separator: "\n",
        footer: "",
    };

    pub fn has_labels(&self) -> bool {
        self.case.contains("LABEL") || self.case.contains("DIGIT")
    }

    pub fn render_corpus(&self) -> String {
        let cases = [0, 1, 2].map(|index| self.render_case(index));
        [self.header, &cases.join(self.separator), self.footer].concat()
    }

    pub fn render_case(&self, index: usize) -> String {
        let grid: Grid = GRIDS[index].parse().unwrap();
        let label = LABELS[index];
        self.case
            .replace("GRID", GRIDS[index])
            .replace("ROWS", Layout::Rows.render(&grid).trim_end())
            .replace("LABEL", &label.to_string())
            .replace("DIGIT", &u8::from(label).to_string())
            .replace("OPPOSITE", &(!label).to_string())
    }
}

pub fn list_templates() -> Vec<Template> {
    [
        JSON_LINES_TEMPLATES,
        JSON_TEMPLATES,
        TEXT_TEMPLATES,
        CONTEST_TEMPLATES,
        CSV_TEMPLATES,
    ]
    .concat()
}

pub const JSON_LINES_TEMPLATES: &[Template] = &[
    Template {
        case: r#"{"id":"c","grid":GRID,"expected":LABEL}"#,
        footer: "\n",
        ..Template::LINES
    },
    Template {
        case: r#"{"Input": "grid = GRID", "Output": " LABEL "}"#,
        separator: "\n\n",
        ..Template::LINES
    },
    Template {
        case: r#"{"output": OPPOSITE, "lastTestcase": "GRID", "EXPECTED-OUTPUT": "LABEL"}"#,
        footer: "\n",
        ..Template::LINES
    },
    Template {
        case: r#"{"input": {"grid": GRID}, "result": LABEL, "from": {"input": "a.txt"}}"#,
        footer: "\n",
        ..Template::LINES
    },
];

const JSON_TEMPLATES: &[Template] = &[
    Template {
        case: r#"{"inputs": ["GRID"], "outputs": [LABEL], "note": "\ud83d \"{\\"}"#,
        separator: "",
        ..Template::LINES
    },
    Template {
        header: "[",
        case: "{\n  \"args\": [\n    GRID\n  ],\n  \"answer\": LABEL,\n}",
        separator: ",\n",
        footer: "]",
    },
    Template {
        header: r#"{"tags":[{"name":"Array"},7],"path":[[0,0]],"tests":["#,
        case: r#"{"input":"[GRID]","output":"LABEL"}"#,
        separator: ",",
        footer: r#"],"n":3}"#,
    },
    Template {
        header: r#"{"data":{"inputs":["#,
        case: r#"{"grid":GRID,"expected":LABEL}"#,
        separator: ",",
        footer: "]}}",
    },
    Template {
        header: "{",
        case: r#""case":{"grid":GRID,"expected":LABEL}"#,
        separator: ",",
        footer: "}",
    },
    Template {
        header: "```json\n",
        case: r#"{"grid":GRID,"expected":LABEL}"#,
        footer: "\n```\n",
        ..Template::LINES
    },
    Template {
        header: "[",
        case: "GRID",
        separator: ",\n",
        footer: "]",
    },
    Template {
        case: r#"{"id":"c","data":{"grid":GRID},"expected":LABEL}"#,
        footer: "\n",
        ..Template::LINES
    },
    Template {
        header: "[",
        case: "[GRID, LABEL]",
        separator: ",\n",
        footer: "]",
    },
    Template {
        case: r#"{"grid":GRID,"label":DIGIT,"n":1}"#,
        ..Template::LINES
    },
    Template {
        case: r#"{"inputs":[[GRID]],"outputs":[LABEL]}"#,
        ..Template::LINES
    },
];

const TEXT_TEMPLATES: &[Template] = &[
    Template {
        case: "GRID",
        footer: "\n",
        ..Template::LINES
    },
    Template {
        header: "# my tests\n",
        case: "grid = GRID;\nLABEL",
        ..Template::LINES
    },
    Template {
        case: "Example 1:\n\nInput: grid = GRID\nOutput: LABEL\nExplanation: as shown above.\nSee grid[0][1], then\n[[0,0],[0,1]]",
        separator: "\n\n",
        footer: "\nOutput: true if so.",
        ..Template::LINES
    },
    Template {
        case: "input:\nGRID\noutput:\nLABEL",
        separator: "\n\n",
        ..Template::LINES
    },
    Template {
        case: "Input\ngrid =\nGRID\nOutput\nOPPOSITE\nExpected\nLABEL",
        ..Template::LINES
    },
    Template {
        case: "Input: GRID Expected output: LABEL Your output: IndexError",
        ..Template::LINES
    },
    Template {
        case: "示例 1：\n输入：grid = GRID\n输出：LABEL\n解释：如图所示。",
        ..Template::LINES
    },
    Template {
        case: "输入\nGRID\n输出\nOPPOSITE\n预期结果\nLABEL",
        ..Template::LINES
    },
    Template {
        header: "# Title\n[a link](x)\n",
        case: "- **Input:** `grid = GRID`\n- **Output**: `LABEL`",
        ..Template::LINES
    },
    Template {
        case: "### Input\n```json\nGRID\n```\n### Output\n```\nLABEL\n```",
        ..Template::LINES
    },
    Template {
        header: "<p>Text</p>",
        case: "<pre><strong>Input:</strong>&nbsp;grid = GRID<br/><b>Output</b>: LABEL</pre>",
        separator: "",
        ..Template::LINES
    },
    Template {
        header: "/*\n",
        case: " * Input: grid = GRID\n * Output: LABEL",
        separator: "\n *\n",
        footer: "\n */\nint f() {\n}\n",
    },
    Template {
        case: "// Input: grid =\n//   GRID\n// Output: LABEL",
        ..Template::LINES
    },
    Template {
        case: "# Input: grid = GRID\n# Output: LABEL",
        ..Template::LINES
    },
    Template {
        case: "Input\nGRID\nStdout\nOPPOSITE\n[[9]]\nOutput\nOPPOSITE\nExpected\nLABEL",
        ..Template::LINES
    },
    Template {
        case: "输入\nGRID\n标准输出\nOPPOSITE\n输出\nLABEL",
        ..Template::LINES
    },
    Template {
        case: "Your input\nGRID\nOutput\nOPPOSITE\nExpected\nLABEL",
        ..Template::LINES
    },
    Template {
        case: "GRID\nAnswer: LABEL",
        ..Template::LINES
    },
    Template {
        case: "Input:\n~~~\nGRID\n~~~\nOutput:\n```C++\nLABEL\n```",
        ..Template::LINES
    },
    Template {
        case: "GRID  # LABEL",
        ..Template::LINES
    },
    Template {
        case: "GRID -> LABEL",
        ..Template::LINES
    },
    Template {
        case: "\"GRID\",LABEL",
        ..Template::LINES
    },
    Template {
        header: "| No. | Grid | Valid? | Why |\n|---|---|---|---|\n",
        case: "| 1 | `GRID` | LABEL | no loop here |",
        ..Template::LINES
    },
    Template {
        header: "<table>",
        case: "<tr><td>GRID</td><td>LABEL</td></tr>",
        footer: "</table>",
        ..Template::LINES
    },
];

const CONTEST_TEMPLATES: &[Template] = &[
    Template {
        case: "ROWS",
        footer: "\n",
        ..Template::LINES
    },
    Template {
        case: "ROWS\nLABEL",
        separator: "\n\n",
        ..Template::LINES
    },
    Template {
        header: "3\n",
        case: "ROWS\nLABEL",
        ..Template::LINES
    },
];

const CSV_TEMPLATES: &[Template] = &[
    Template {
        header: "```csv\nid,grid,expected\n",
        case: "a,\"GRID\",LABEL",
        footer: "\n```\n",
        ..Template::LINES
    },
    Template {
        header: ",grid,expected\n",
        case: "0,\"GRID\",LABEL",
        footer: "\n",
        ..Template::LINES
    },
    Template {
        header: "My tests;;\n;;\nID;Grid;Expected Output\n",
        case: "a;GRID;LABEL",
        footer: "\n;;\n",
        ..Template::LINES
    },
    Template {
        header: "input\tnote\tlabel\n",
        case: "grid = GRID\t\"two\nlines\"\tLABEL",
        ..Template::LINES
    },
];
