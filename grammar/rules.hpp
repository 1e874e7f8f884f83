// Expressions, sets and statements in Spirit X3. Only parser.cpp includes this.
#pragma once

#include "grammar/tokens.hpp"

namespace bmc::syntax::grammar {

// Expressions.

inline const x3::rule<struct ExpressionTag, Expression> expression = "an expression";
inline const x3::rule<struct ProductTag, Expression> product = "an expression";
inline const x3::rule<struct FactorTag, Expression> factor = "an expression";
inline const x3::rule<struct PrimaryTag, Expression> primary = "an expression";

inline auto apply(Token::Kind operation) {
  return [operation](auto& context) {
    Expression& operand = x3::_attr(context);
    std::vector<Token>& postfix = x3::_val(context).postfix;
    std::ranges::move(operand.postfix, std::back_inserter(postfix));
    postfix.push_back({.kind = operation, .span = operand.span});
  };
}

inline const auto add_name = [](auto& context) {
  Name& read = x3::_attr(context);
  x3::_val(context).postfix.push_back(
      {.kind = Token::Kind::Name, .name = std::move(read.text), .span = read.span});
};

inline const auto plus = '+' >> gap;
inline const auto minus = '-' >> gap;

inline const auto expression_def =
    spanned(product[take] >>
            *((plus > product[apply(Token::Kind::Add)]) | (minus > product[apply(Token::Kind::Subtract)])));
inline const auto product_def =
    spanned(factor[take] >> *((('*' >> gap) > factor[apply(Token::Kind::Multiply)]) |
                              (("//" >> gap) > factor[apply(Token::Kind::FloorDivide)]) |
                              (('/' >> gap) > factor[apply(Token::Kind::Divide)]) |
                              (('%' >> gap) > factor[apply(Token::Kind::Modulo)])));
// Signs cancel in a loop, because recursion on them would have no depth limit.
inline const auto factor_def =
    spanned(*(plus | (minus >> *plus >> minus)) >>
            (((minus >> *plus) > primary[apply(Token::Kind::Negate)]) | primary[take]));
inline const auto primary_def = spanned(number[onto(&Expression::postfix)] | name[add_name] |
                                        (opening("'('") > expression[take] > closing("')'")));

BOOST_SPIRIT_DEFINE(expression, product, factor, primary)

// Sets of units.

inline const x3::rule<struct IndexTag, Index> index = "an index";
inline const x3::rule<struct ReferenceTag, Reference> reference = "a unit";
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
inline const auto unit_set_def =
    spanned(reference[onto(&UnitSet::members)] | braced_list(unit_set[add_members])[raise(&UnitSet::braced)]);

BOOST_SPIRIT_DEFINE(index, reference, unit_set)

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
    spanned(equals > expression[into(&Value::expression)] > -keyword("fixed")[raise(&Value::fixed)]);
inline const auto array_def =
    spanned(name[into(&Array::name)] >> *(opening("'['") > expression[onto(&Array::shape)] > closing("']'")));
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
inline const auto param_def = keyword("param") > name[into(&Param::name)] > -value[into(&Param::value)];
inline const auto units_def = (&(keyword("input") | keyword("output") | keyword("visible") |
                                 keyword("hidden")) >>
                               word[into(&Units::keyword)]) >
                              -keyword("real")[raise(&Units::real)] > declarator[onto(&Units::declarators)] >
                              *(comma > declarator[onto(&Units::declarators)]);
inline const auto states_def = keyword("states") > unit_set[into(&States::units)] > equals >
                               name[into(&States::off)] > comma > name[into(&States::on)];

BOOST_SPIRIT_DEFINE(value, array, members, declarator, setting, constant, param, units, states)

// Statements.

inline const x3::rule<struct EdgesTag, Edges> edges = "a pair such as a--b";
inline const x3::rule<struct BiasTag, Bias> bias = "a bias";
inline const x3::rule<struct LoopTag, Loop> loop = "a loop";
inline const x3::rule<struct StatementTag, Statement> statement = "a statement";
inline const x3::rule<struct AssignmentTag, Assignment> assignment = "name=value";

inline const auto separators = x3::omit[*(blank | x3::eol | ';')];
inline const auto statement_end = called("the end of the statement", &(x3::eol | ';' | '}' | x3::eoi));
inline const auto as_node = into(&Statement::node);

inline const auto edges_def =
    unit_set[into(&Edges::left)] > dashes > unit_set[into(&Edges::right)] > -value[into(&Edges::value)];
inline const auto bias_def = keyword("bias") > unit_set[into(&Bias::units)] > -value[into(&Bias::value)];
inline const auto loop_def = keyword("for") > name[into(&Loop::variable)] >
                             called("'in'", keyword("in")) > expression[into(&Loop::first)] > dots
                             > expression[into(&Loop::end)] >
                             called("'{'", x3::lit('{')[nest(&State::loops, 1)]) > separators >
                             *(statement[onto(&Loop::body)] >> separators) >
                             called("a statement or '}'", x3::lit('}')[nest(&State::loops, -1)] >> gap);
inline const auto statement_def =
    spanned((edges[as_node] | bias[as_node] | loop[as_node] | units[as_node] | states[as_node] |
             constant[as_node] | param[as_node] | setting[as_node]) > statement_end);
inline const auto assignment_def =
    unit_set[into(&Assignment::units)] > equals > expression[into(&Assignment::value)];

BOOST_SPIRIT_DEFINE(edges, bias, loop, statement, assignment)

}  // namespace bmc::syntax::grammar

// An expected parser with an action is described as the parser itself is.
template <typename Subject, typename Action>
struct boost::spirit::x3::get_info<boost::spirit::x3::action<Subject, Action>> {
  std::string operator()(const action<Subject, Action>& parser) const { return what(parser.subject); }
};
