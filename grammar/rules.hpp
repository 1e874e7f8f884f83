// Expressions, sets and statements in Spirit X3. Only parser.cpp includes this.
//
// The words that format 2 added are not reserved. Each counts only where no name could stand.
#pragma once

#include "grammar/precedence.hpp"
#include "grammar/tokens.hpp"

namespace bmc::syntax::grammar {

// Expressions.

inline const x3::rule<struct ExpressionTag, Expression> expression = "an expression";
inline const x3::rule<struct OperationsTag, Precedence> operations = "an expression";
inline const x3::rule<struct PrimaryTag, Expression> primary = "an expression";

auto operation(const auto& token, Token::Kind kind) {
  return x3::raw[token]
                [([kind](auto& context) { x3::_val(context).add_operator(kind, matched_span(context)); })];
}

inline const auto operand =
    primary[([](auto& context) { x3::_val(context).add_operand(std::move(x3::_attr(context))); })];
inline const auto finish = [](auto& context) { x3::_val(context).postfix = x3::_attr(context).finish(); };

inline const auto add_name = [](auto& context) {
  Name& read = x3::_attr(context);
  x3::_val(context).postfix.push_back(
      {.kind = Token::Kind::Name, .name = std::move(read.text), .span = read.span});
};
inline const auto make_call = [](auto& context) {
  x3::_val(context).postfix.back().kind = Token::Kind::Call;
};
inline const auto argument = expression[([](auto& context) {
  std::vector<Token>& postfix = x3::_val(context).postfix;
  std::ranges::move(x3::_attr(context).postfix, std::inserter(postfix, postfix.end() - 1));
  ++postfix.back().count;
})];

inline const auto word_operator = whole_word("and") | whole_word("or");
inline const auto before_operand =
    &(*blank >> !(word_operator | whole_word("fixed")) >> (letter | '"' | '(' | (-x3::lit('.') >> digit)));
inline const auto prefix = ('+' >> gap) | (operation(x3::lit('-'), Token::Kind::Negate) >> gap) |
                           new_form(operation(whole_word("not") >> before_operand, Token::Kind::Not));
inline const auto infix =
    ((operation(x3::lit('+'), Token::Kind::Add) | operation(x3::lit('-'), Token::Kind::Subtract) |
      operation(x3::lit('*'), Token::Kind::Multiply) | operation(x3::lit("//"), Token::Kind::FloorDivide) |
      operation(x3::lit('/'), Token::Kind::Divide) | operation(x3::lit('%'), Token::Kind::Modulo)) >>
     gap) |
    new_form(operation(x3::lit('^'), Token::Kind::Power) | operation(x3::lit("=="), Token::Kind::Equal) |
             operation(x3::lit("!="), Token::Kind::Unequal) | operation(x3::lit("<="), Token::Kind::AtMost) |
             operation(x3::lit('<'), Token::Kind::Less) | operation(x3::lit(">="), Token::Kind::AtLeast) |
             operation(x3::lit('>'), Token::Kind::Greater) | operation(whole_word("and"), Token::Kind::And) |
             operation(whole_word("or"), Token::Kind::Or));

// Most expressions in a large file are plain indices, which need no operators looked for.
inline const auto expression_def =
    spanned((&(+digit >> ']') >> number[onto(&Expression::postfix)]) | operations[finish]);
inline const auto operations_def = ((+prefix > operand) | operand) >> *(infix > *prefix > operand);
inline const auto call = new_form(x3::lit('(')[nest(&State::brackets, 1)])[make_call] > argument >
                         *(comma > argument) > closing("')'");
inline const auto new_bracket = new_form(x3::lit('[')[nest(&State::brackets, 1)]);
inline const auto primary_def =
    spanned(number[onto(&Expression::postfix)] |
            (name[add_name] >> (call | *(new_bracket > argument > closing("']'")))) |
            (opening("'('") > expression[take] > closing("')'")));

BOOST_SPIRIT_DEFINE(expression, operations, primary)

// Sets of units.

inline const x3::rule<struct IndexTag, Index> index = "an index";
inline const x3::rule<struct ReferenceTag, Reference> reference = "a unit";
inline const x3::rule<struct StateTag, Expression> state = "a state's number or spelling";
inline const x3::rule<struct UnitSetTag, UnitSet> unit_set = "a unit or a set of units";

inline const auto add_members = [](auto& context) {
  std::ranges::move(x3::_attr(context).members, std::back_inserter(x3::_val(context).members));
};

auto braced_list(const auto& item) {
  return opening("'{'") > -(item >> *(comma >> item) >> -comma) > closing("'}'");
}

inline const auto index_def = spanned(opening("'['") > expression[into(&Index::first)] >
                                      -(dots > expression[into(&Index::end)]) > closing("']'"));
inline const auto reference_def = spanned(name[into(&Reference::name)] >> *index[onto(&Reference::indices)]);

// A state is no longer than a primary, since `k -- s` would otherwise be a subtraction.
inline const auto give_state = [](auto& context) {
  const auto given = std::make_shared<const Expression>(std::move(x3::_attr(context)));
  for (Reference& member : x3::_val(context).members) {
    if (member.state) fail(given->span, "'{}' has a state already", member.name.text);
    member.state = given;
    member.state_quoted = state_of(context).start[given->span.begin] == '"';
  }
};
inline const auto state_def = primary[take];
inline const auto unit_set_def = spanned(
    (reference[onto(&UnitSet::members)] | braced_list(unit_set[add_members])[raise(&UnitSet::braced)]) >>
    -(new_form(x3::lit(':')) > state[give_state]));

BOOST_SPIRIT_DEFINE(index, reference, state, unit_set)

// Declarations.

inline const x3::rule<struct ValueTag, Value> value = "a value";
inline const x3::rule<struct ArrayTag, Array> array = "a name";
inline const x3::rule<struct DeclaratorTag, Declarator> declarator = "a name";
inline const x3::rule<struct MembersTag, std::vector<Array>> members = "a list of new units in '{ }'";
inline const x3::rule<struct SettingTag, Setting> setting = "a setting";
inline const x3::rule<struct ConstantTag, Constant> constant = "a constant";
inline const x3::rule<struct ParamTag, Param> param = "a param";
inline const x3::rule<struct UnitsTag, Units> units = "a declaration";
inline const x3::rule<struct StatesTag, States> states = "a states line";

inline const auto value_def =
    spanned((equals | new_form(x3::lit("+="))[raise(&Value::adds)]) > expression[into(&Value::expression)] >
            -keyword("fixed")[raise(&Value::fixed)]);
inline const auto array_def = spanned(name[into(&Array::name)] >>
                                      *(opening("'['") > expression[onto(&Array::shape)] > closing("']'")) >>
                                      -(new_form(whole_word("of")) > expression[into(&Array::states)]));
inline const auto members_def = braced_list(array[push]);
inline const auto declarator_def =
    spanned(array[into(&Declarator::array)] >> -(equals > members[into(&Declarator::members)]));

inline const auto setting_def =
    ((&(keyword("format") | keyword("temperature") | keyword("offset")) >> word[into(&Setting::keyword)]) >
     expression[into(&Setting::number)]) |
    ((&(keyword("network") | keyword("units") | keyword("objective")) >> word[into(&Setting::keyword)]) >
     name[into(&Setting::word)]);
inline const auto constant_def =
    keyword("const") > name[into(&Constant::name)] > equals > expression[into(&Constant::value)];
inline const auto param_def = keyword("param") > array[into(&Param::array)] > -value[into(&Param::value)];
inline const auto units_def = (&(keyword("input") | keyword("output") | keyword("visible") |
                                 keyword("hidden")) >>
                               word[into(&Units::keyword)]) >
                              -keyword("real")[raise(&Units::real)] > declarator[onto(&Units::declarators)] >
                              *(comma > declarator[onto(&Units::declarators)]);
inline const auto states_def = keyword("states") > unit_set[into(&States::units)] > equals >
                               name[onto(&States::labels)] > *(comma > name[onto(&States::labels)]);

BOOST_SPIRIT_DEFINE(value, array, members, declarator, setting, constant, param, units, states)

// Statements.

inline const x3::rule<struct TermsTag, Terms> terms = "a pair such as a--b";
inline const x3::rule<struct BiasTag, Terms> bias = "a bias";
inline const x3::rule<struct ForbidTag, Forbid> forbid = "a forbidden product";
inline const x3::rule<struct BlockTag, Block> block = "'{'";
inline const x3::rule<struct LoopTag, Loop> loop = "a loop";
inline const x3::rule<struct BranchTag, Branch> branch = "'if'";
inline const x3::rule<struct ChoiceTag, Choice> choice = "'if'";
inline const x3::rule<struct StatementTag, Statement> statement = "a statement";
inline const x3::rule<struct AssignmentTag, Assignment> assignment = "name=value";

inline const auto separators = x3::omit[*(blank | x3::eol | ';')];
inline const auto statement_end = called("the end of the statement", &(x3::eol | ';' | '}' | x3::eoi));
inline const auto as_node = into(&Statement::node);

// A statement that starts with a unit of this name goes on with one of these.
inline auto leading(const char* text) {
  return new_form(whole_word(text) >> !(*blank >> (x3::lit('[') | ':' | "--")));
}

inline const auto add_set = [](auto& context) {
  x3::_val(context).sets.reserve(2);
  x3::_val(context).sets.push_back(std::move(x3::_attr(context)));
};
inline const auto add_else = [](auto& context) {
  x3::_val(context).branches.push_back({.body = std::move(x3::_attr(context))});
};
inline const auto else_word = blank_lines >> whole_word("else") >> *blank;

inline const auto terms_def = unit_set[add_set] > dashes > unit_set[add_set] >
                              *(new_form(x3::lit("--")) > unit_set[add_set]) > -value[into(&Terms::value)];
inline const auto bias_def = keyword("bias") > unit_set[onto(&Terms::sets)] > -value[into(&Terms::value)];
inline const auto forbid_def = leading("forbid") > unit_set[add_set] > *(dashes > unit_set[add_set]);
inline const auto block_def = x3::lit('{')[nest(&State::blocks, 1)] > separators >
                              *(statement[push] >> separators) >
                              called("a statement or '}'", x3::lit('}')[nest(&State::blocks, -1)] >> gap);
inline const auto loop_def = keyword("for") > name[into(&Loop::variable)] >
                             called("'in'", keyword("in")) > expression[into(&Loop::first)] > dots
                             > expression[into(&Loop::end)] > block[into(&Loop::body)];
inline const auto branch_def =
    leading("if") > expression[into(&Branch::condition)] > block[into(&Branch::body)];
inline const auto choice_def = branch[onto(&Choice::branches)] >>
                               *(else_word >> branch[onto(&Choice::branches)]) >>
                               -(else_word >> block[add_else]);
inline const auto statement_def = spanned(
    (forbid[as_node] | choice[as_node] | terms[as_node] | bias[as_node] | loop[as_node] | units[as_node] |
     states[as_node] | constant[as_node] | param[as_node] | setting[as_node]) > statement_end);
inline const auto assignment_def =
    unit_set[into(&Assignment::units)] > equals > expression[into(&Assignment::value)];

BOOST_SPIRIT_DEFINE(terms, bias, forbid, block, loop, branch, choice, statement, assignment)

}  // namespace bmc::syntax::grammar

// An expected parser with an action is described as the parser itself is.
template <typename Subject, typename Action>
struct boost::spirit::x3::get_info<boost::spirit::x3::action<Subject, Action>> {
  std::string operator()(const action<Subject, Action>& parser) const { return what(parser.subject); }
};
